# One set of flags for building, testing and linting, so that Temporal's server is compiled once.
export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/sundown/sundown/internal/version.version=$(VERSION)

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
WORKFLOWCHECK := go.temporal.io/sdk/contrib/tools/workflowcheck@v0.5.0

.PHONY: build test lint demo lab bin/lab clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/sundown ./starter
	go build -ldflags '$(LDFLAGS)' -o bin/sundown-worker ./worker

# Go's cache cannot see that a test runs the built commands, hence -count. Packages
# queue for the one lab, and the timeout covers that wait.
test:
	go test -count=1 -timeout=60m $(TESTFLAGS) ./...

lint: $(GOLANGCI_LINT)
	go mod tidy -diff
	go vet ./...
	$(GOLANGCI_LINT) run
	go run $(WORKFLOWCHECK) -config .ci/workflowcheck.yaml -test=false ./workflows

$(GOLANGCI_LINT):
	@command -v micromamba >/dev/null || { echo "micromamba is not on PATH: see https://mamba.readthedocs.io" >&2; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/bin/golangci-lint-$(GOLANGCI_LINT_VERSION)" --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION)

demo: build bin/lab
	bin/lab demo

lab: build bin/lab
	bin/lab up

bin/lab:
	go build -o $@ ./internal/lab/cmd/lab

clean:
	rm -rf bin
