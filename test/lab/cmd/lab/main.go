// Command lab runs the lab outside of tests. See docs/lab.md.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

const usage = `Usage, from the root of the repository:
  lab tools            unpack the lab's programs
  lab up               start a three-node cluster, and open a shell beside its spec
  lab up -- COMMAND    run a command there instead
  lab demo             take a three-node cluster apart with bin/sundown
`

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "tools":
		unpack()
	case len(args) == 1 && args[0] == "demo":
		demo()
	case len(args) == 1 && args[0] == "up":
		os.Exit(shell())
	case len(args) > 2 && args[0] == "up" && args[1] == "--":
		os.Exit(startStage().run(args[2:]...))
	default:
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
}

func unpack() {
	for _, tool := range tools.All() {
		path, err := tool.Path()
		must(err)
		fmt.Printf("%-35s %s\n", tool, path)
	}
}

// binDir is where make build puts the product.
func binDir() string {
	dir, err := filepath.Abs("bin")
	must(err)
	return dir
}

func must(err error) {
	if err != nil {
		fatalf("lab: %v", err)
	}
}

func fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}

// program stands in for a test. It needs no cleanup, since the lab ends with this process.
type program struct{}

var _ lab.T = program{}

func (program) Helper()                           {}
func (program) Cleanup(func())                    {}
func (program) Fatalf(format string, args ...any) { fatalf(format, args...) }
func (program) Skipf(format string, args ...any)  { fatalf(format, args...) }
