// Package operator runs the built commands in a lab, as someone at a shell would.
package operator

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// binVariable names the folder of the programs under test. Setting it tests an installed Sundown.
const binVariable = "SUNDOWN_TEST_BIN"

// Main is lab.Main for a package whose tests run the commands. It builds them first.
func Main(m *testing.M) {
	if err := Build(); err != nil {
		fmt.Fprintln(os.Stderr, "cannot build the commands:", err)
		os.Exit(1)
	}
	if err := tools.ProvideSSH(); err != nil {
		fmt.Fprintln(os.Stderr, "the tests that need ssh will fail:", err)
	}
	lab.Main(m)
}

// Build builds the commands of the module that holds the working folder, unless SUNDOWN_TEST_BIN names them.
func Build() error {
	if os.Getenv(binVariable) != "" {
		return nil
	}
	return BuildAs("test")
}

// BuildAs builds the commands with these flags of go build, and makes them the ones that Program returns.
// It writes to a lasting folder, bin/NAME, where Go relinks only what has changed.
func BuildAs(name string, flags ...string) error {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	dir := filepath.Join(root, "bin", name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock")) // go test runs several packages at once
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	build := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w"}, flags...)
	for program, source := range map[string]string{"sundown": "./starter", "sundown-worker": "./worker"} {
		cmd := exec.Command("go", slices.Concat(build, []string{"-o", filepath.Join(dir, program), source})...)
		cmd.Dir, cmd.Stderr = root, os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return os.Setenv(binVariable, dir)
}

// Program returns the path of sundown or sundown-worker.
func Program(name string) string { return filepath.Join(os.Getenv(binVariable), name) }
