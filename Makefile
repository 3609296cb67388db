# One set of flags for building, testing, linting and releasing, so that Temporal's server is compiled once.
export CGO_ENABLED := 0

# The nearest release tag, or the commit alone in a clone that has none. A copy without .git
# must not take the version of a repository that it happens to lie in.
VERSION := $(if $(wildcard .git),$(shell git describe --tags --match 'v[0-9]*' --always --dirty))
LDFLAGS := -s -w -X github.com/sundown/sundown/internal/version.version=$(VERSION)

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
# Not every shell expands the tilde in PREFIX=~/opt.
prefix := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
bindir := $(DESTDIR)$(prefix)/bin
bashdir := $(DESTDIR)$(prefix)/share/bash-completion/completions
zshdir := $(DESTDIR)$(prefix)/share/zsh/site-functions
fishdir := $(DESTDIR)$(prefix)/share/fish/vendor_completions.d

GOLANGCI_LINT := bin/golangci-lint-2.12.2/bin/golangci-lint
GORELEASER := bin/goreleaser-2.11.2/bin/goreleaser
WORKFLOWCHECK := go.temporal.io/sdk/contrib/tools/workflowcheck@v0.5.0

# Folders count too, so that deleting a file is a change.
SOURCES := go.mod go.sum $(shell find activities internal spec starter worker workflows \
	-name testdata -prune -o ! -name '*_test.go' -print)
COMPLETIONS := bin/completions/sundown.bash bin/completions/sundown.zsh bin/completions/sundown.fish

.PHONY: build install uninstall release record test test-vm lint tools bench chaos demo lab bin/lab clean FORCE
.DELETE_ON_ERROR:

# These are files, not phony, so that `sudo make install` after `make` needs no Go and writes nothing here.
build: bin/sundown bin/sundown-worker $(COMPLETIONS)

bin/sundown: $(SOURCES) bin/version
	go build -ldflags '$(LDFLAGS)' -o $@ ./starter

bin/sundown-worker: $(SOURCES) bin/version
	go build -ldflags '$(LDFLAGS)' -o $@ ./worker

bin/completions/sundown.%: bin/sundown
	@mkdir -p $(@D)
	bin/sundown completion $* >$@

bin/version: FORCE
	@mkdir -p bin
	@echo '$(VERSION)' | cmp -s - $@ || echo '$(VERSION)' >$@

install: build
	umask 022 && mkdir -p "$(bindir)" "$(bashdir)" "$(zshdir)" "$(fishdir)"
	install -m 755 bin/sundown bin/sundown-worker "$(bindir)"
	install -m 644 bin/completions/sundown.bash "$(bashdir)/sundown"
	install -m 644 bin/completions/sundown.zsh "$(zshdir)/_sundown"
	install -m 644 bin/completions/sundown.fish "$(fishdir)/sundown.fish"
	@case ":$$PATH:" in *":$(prefix)/bin:"*) ;; *) test -n "$(DESTDIR)" || echo "Add $(prefix)/bin to your PATH." ;; esac

uninstall:
	rm -f "$(bindir)/sundown" "$(bindir)/sundown-worker" "$(bashdir)/sundown" "$(zshdir)/_sundown" "$(fishdir)/sundown.fish"

PLATFORMS ?= linux_amd64,linux_arm64,darwin_amd64,darwin_arm64
MAINTAINER ?= $(shell git log -1 --format='%cn <%ce>')
# dpkg must sort v1.2.0-3-gabc1234 after 1.2.0, and a bare commit before any release.
PACKAGE_VERSION = $(shell echo '$(VERSION)' | sed -E 's/^([^v])/0.0.0+g\1/; s/^v//; s/-([0-9]+)-g/+\1.g/; s/(\+.*)-dirty/\1.dirty/; s/-dirty/+dirty/')

release: export MAINTAINER := $(MAINTAINER)
# The manual comes from git, since deploy/ is where people keep secrets for Compose. GoReleaser has
# no flag that picks platforms, and a snapshot is its only kind of release that cannot publish.
release: $(COMPLETIONS) $(GORELEASER)
	rm -rf bin/manual bin/manual.tar && mkdir bin/manual
	git archive -o bin/manual.tar HEAD '*.md' docs deploy ':!*.go' ':!*/testdata/*' ':!*/.gitignore'
	umask 022 && tar -xf bin/manual.tar -C bin/manual --no-same-permissions
	sed 's/targets: .*/targets: [$(PLATFORMS)]/' .goreleaser.yaml | \
		LDFLAGS='$(LDFLAGS)' PACKAGE_VERSION='$(PACKAGE_VERSION)' $(GORELEASER) release --config - --snapshot --clean --timeout 3h

# Go's cache cannot see that a test runs the built commands, hence -count. Packages
# queue for the one lab, and the timeout covers that wait. Most tests wait as much as they
# work, so two cores take four. An emulated guest needs a core to itself.
test:
	go test -count=1 -timeout=60m -parallel=4 $(TESTFLAGS) $$(go list ./... | grep -v '/test/guests$$')
	go test -count=1 -timeout=60m $(TESTFLAGS) ./test/guests

# The slow tests in guests, and the one that `make test` also runs. Side by side, guests miss Sundown's timeouts.
test-vm:
	go test -count=1 -timeout=120m -parallel=1 -tags=vm $(TESTFLAGS) ./test/guests

# What later versions are held to: see docs/upgrades.md.
record:
	go test -count=1 -timeout=30m -parallel=4 ./test/upgrade -record=$(or $(RELEASE),$(error name the release: make record RELEASE=v0.1.0)) $(if $(filter 1,$(OVERWRITE)),-overwrite)

lint: $(GOLANGCI_LINT)
	go mod tidy -diff
	go vet -tags=vm ./...
	$(GOLANGCI_LINT) run
	go run $(WORKFLOWCHECK) -config .ci/workflowcheck.yaml -test=false ./workflows

tools: $(GOLANGCI_LINT) $(GORELEASER) bin/lab
	bin/lab tools

# Each lies in bin/NAME-VERSION/bin.
$(GOLANGCI_LINT) $(GORELEASER):
	@command -v micromamba >/dev/null || { echo "micromamba is not on PATH: see https://mamba.readthedocs.io" >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D:/bin=)" --channel conda-forge $(@F)=$(patsubst bin/$(@F)-%/bin,%,$(@D))

# docs/speed.md names the rows.
ROWS ?= all
RUNS ?= 3
bench: export SUNDOWN_TEST_BIN := $(CURDIR)/bin
bench: build
	cd test/bench && go test -v -run TestSpeed -timeout 0 -publish -rows '$(ROWS)' -runs $(RUNS)

SEED ?= 1
PART ?= 1/1
LANES ?= 3
chaos:
	cd test/chaos && go test -timeout 0 -full -lanes $(LANES) -seed $(SEED) -part $(PART) -cells '$(CELLS)'

# Where the lab cannot run, or with SIMULATED=1, the demo uses simulated hosts.
demo: build bin/lab
	bin/lab demo $(if $(filter 1,$(SIMULATED)),--simulated)

lab: build bin/lab
	bin/lab up

bin/lab:
	go build -o $@ ./test/lab/cmd/lab

clean:
	rm -rf bin dist
