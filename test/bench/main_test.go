// Package bench measures Sundown against scripts and Ansible, in the lab. docs/speed.md has the method.
//
// With no flags it runs each measurement once, on one host, and so only shows that they still work.
package bench

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
)

func TestMain(m *testing.M) { operator.Main(m) }

// results are all that one run of the benchmark measured.
type results struct {
	Purges    []*cell
	Teardowns teardowns
	Resumes   sample
	Scale     *scaling
}

// TestSpeed asserts on the world after every run, and never on a time.
func TestSpeed(t *testing.T) {
	var r results
	t.Run("purge", func(t *testing.T) { r.Purges = measurePurges(t) })
	t.Run("teardown", func(t *testing.T) { r.Teardowns = measureTeardowns(t) })
	t.Run("resume", func(t *testing.T) { r.Resumes = measureResumes(t) })
	if *scale != "" {
		r.Scale = readScaling(t, *scale)
	}
	t.Log("\n" + r.figures(t))
	if *docs != "" && !t.Failed() {
		r.publish(t, *docs)
	}
}

// freshHome returns the variable that gives a command an empty SUNDOWN_HOME. That is on a disk: in the
// lab's own folders, which are in memory, the engine's durability would cost nothing.
func freshHome(t *testing.T) string {
	dir, err := os.MkdirTemp("/var/tmp", "sundown-bench")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return "SUNDOWN_HOME=" + dir
}

func command(env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = env
	return cmd
}

func sundown(home string, args ...string) *exec.Cmd {
	return command([]string{home}, operator.Program("sundown"), args...)
}
