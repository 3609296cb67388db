// Package e2e_test runs the real commands against the lab, and looks at the world afterwards.
package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sundown/sundown/internal/lab"
)

// binVariable names the folder of the programs under test. Setting it tests an installed Sundown.
const binVariable = "SUNDOWN_TEST_BIN"

func TestMain(m *testing.M) {
	if os.Getenv(binVariable) == "" {
		if err := build(); err != nil {
			fmt.Fprintln(os.Stderr, "cannot build the commands:", err)
			os.Exit(1)
		}
	}
	lab.Main(m)
}

// build writes to a lasting folder, where Go relinks only what has changed.
func build() error {
	dir, err := filepath.Abs("../bin/test")
	if err != nil {
		return err
	}
	for _, p := range []struct{ name, source string }{{"sundown", "../starter"}, {"sundown-worker", "../worker"}} {
		cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, p.name), p.source)
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			return err
		}
	}
	return os.Setenv(binVariable, dir)
}

// program returns the path of sundown or sundown-worker.
func program(name string) string { return filepath.Join(os.Getenv(binVariable), name) }
