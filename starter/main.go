// Command sundown takes a Kubernetes cluster apart, completely and in the right order.
package main

import (
	"os"

	"github.com/sundown/sundown/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
