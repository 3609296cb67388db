# One set of flags for building, testing and linting, so that Temporal's server is compiled once.
export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/sundown/sundown/internal/version.version=$(VERSION)

.PHONY: build test lint demo lab clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/sundown ./starter
	go build -ldflags '$(LDFLAGS)' -o bin/sundown-worker ./worker

# Only one lab runs at a time, so packages queue: the timeout covers the wait.
test:
	go test -timeout 60m $(TESTFLAGS) ./...

lint:
	go vet ./...
	golangci-lint run
	go tool workflowcheck -config .ci/workflowcheck.yaml ./workflows

demo: build bin/lab
	bin/lab demo

lab: build bin/lab
	bin/lab up

.PHONY: bin/lab
bin/lab:
	go build -o $@ ./internal/lab/cmd/lab

clean:
	rm -rf bin dist
