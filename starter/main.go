// Command sundown takes a Kubernetes cluster apart, completely and in the right order.
package main

import (
	"os"

	"github.com/sundown/sundown/internal/cli"
	"github.com/sundown/sundown/internal/supervise"
)

func main() {
	supervise.Main()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
