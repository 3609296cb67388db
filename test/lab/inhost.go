package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sundown/sundown/test/lab/tools"
)

// placeEnv tells a test that InLab or InHost has started again where it is: in the "lab", or in its "host".
const placeEnv = "SUNDOWN_LAB_PLACE"

// MainOnDemand is Main for a package of which only the tests that call InLab or InHost need the lab.
func MainOnDemand(m *testing.M) {
	if os.Getenv(placeEnv) == "lab" {
		Main(m)
	}
	os.Exit(m.Run())
}

// InLab runs a top-level test again in a process that has the lab. It returns true only there.
func InLab(t *testing.T) bool {
	t.Helper()
	if os.Getenv(placeEnv) == "lab" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), testProgram(t), onlyThis(t)...)
	cmd.Env = append(os.Environ(), placeEnv+"=lab")
	said, _ := cmd.CombinedOutput() // it says how the test ended
	if strings.Contains(string(said), "--- SKIP") {
		tools.Unavailable(t, errors.New(string(said)))
	}
	requirePassed(t, string(said))
	return false
}

// InHost runs a top-level test again inside a lab host, where the commands that it starts cannot touch the machine.
// It returns true only there. The programs are copied in, so each must be one file.
func InHost(t *testing.T, programs ...tools.Tool) bool {
	t.Helper()
	if os.Getenv(placeEnv) == "host" {
		return true
	}
	if !InLab(t) {
		return false
	}
	l := New(t)
	h := l.Host()
	dir, err := tools.Dir()
	l.must(err)
	for _, program := range programs {
		path := tools.Need(t, program)
		h.CopyProgram(path, "/tmp/tools"+strings.TrimPrefix(path, dir))
	}
	h.CopyProgram(testProgram(t), "/tmp/test")
	requirePassed(t, h.Run(fmt.Sprintf("cd /tmp && CI=true %s=host SUNDOWN_LAB_TOOLS=/tmp/tools ./test %s", placeEnv, strings.Join(onlyThis(t), " "))))
	return false
}

func testProgram(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return self
}

func onlyThis(t *testing.T) []string { return []string{"-test.v", "-test.run=^" + t.Name() + "$"} }

func requirePassed(t *testing.T, output string) {
	t.Helper()
	// A line of its own, since the output of a failure quotes that of the host.
	if !strings.Contains(output, "\n--- PASS: "+t.Name()+" ") {
		t.Fatal(output)
	}
}

// CopyProgram copies one in, since a host sees only the machine's root file system.
func (h *Host) CopyProgram(from, to string) {
	h.lab.t.Helper()
	program, err := os.ReadFile(from)
	h.must(err)
	h.Run("mkdir -p " + filepath.Dir(to))
	h.WriteFile(to, program, 0o755)
}
