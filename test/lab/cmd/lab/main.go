// Command lab runs the lab outside of tests. See docs/lab.md.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

const usage = `Usage, from the root of the repository:
  lab tools               unpack the lab's programs
  lab up                  start a three-node cluster, and open a shell beside its spec
  lab up -- COMMAND       run a command there instead
  lab guest               start a real kubeadm worker in a guest, and open a shell beside it
  lab guest -- COMMAND    run a command there instead
  lab demo                take a three-node cluster apart with bin/sundown
  lab demo --simulated    do that on simulated hosts, even where the lab could run
`

func main() {
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "tools":
		unpack()
	case len(args) == 1 && args[0] == "demo":
		demo()
	case len(args) == 2 && args[0] == "demo" && args[1] == "--simulated":
		requireSundown()
		simulatedDemo()
	case len(args) == 1 && args[0] == "up":
		must(lab.Enter())
		os.Exit(shell())
	case len(args) > 2 && args[0] == "up" && args[1] == "--":
		must(lab.Enter())
		os.Exit(startCluster().run(args[2:]...))
	case len(args) == 1 && args[0] == "guest":
		os.Exit(guestShell())
	case len(args) > 2 && args[0] == "guest" && args[1] == "--":
		os.Exit(startWorker().run(args[2:]...))
	default:
		fmt.Fprint(os.Stderr, usage)
		os.Exit(2)
	}
	exit(0)
}

func unpack() {
	for _, tool := range slices.Concat(tools.All(), tools.ForGuests()) {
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
	exit(1)
}

// cleanups undo the simulation. The lab needs none, since it ends with this process.
var cleanups []func()

func exit(code int) {
	pending := cleanups
	cleanups = nil // a cleanup that fails comes back here
	for _, cleanup := range slices.Backward(pending) {
		cleanup()
	}
	os.Exit(code)
}

// labProgram stands in for a test that uses the lab.
type labProgram struct{}

func (labProgram) Helper()                           {}
func (labProgram) Cleanup(func())                    {}
func (labProgram) Fatalf(format string, args ...any) { fatalf(format, args...) }
func (labProgram) Skipf(format string, args ...any)  { fatalf(format, args...) }

// simulationProgram stands in for a test that uses the simulated hosts.
type simulationProgram struct{}

func (simulationProgram) Cleanup(cleanup func())            { cleanups = append(cleanups, cleanup) }
func (simulationProgram) Errorf(format string, args ...any) { fatalf(format, args...) }
func (simulationProgram) FailNow()                          { exit(1) }

func (p simulationProgram) TempDir() string {
	dir, err := os.MkdirTemp("", "sundown-demo")
	must(err)
	p.Cleanup(func() { must(os.RemoveAll(dir)) })
	return dir
}
