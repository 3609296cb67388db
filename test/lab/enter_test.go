package lab_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

const innerLabEnv = "SUNDOWN_LAB_TEST_INNER"

// TestNothingOutlivesALab runs itself again, which makes a lab inside this one, and ends that one in each way.
// It is not parallel, so that only the inner lab changes what there is to see.
func TestNothingOutlivesALab(t *testing.T) {
	l := lab.New(t)
	if os.Getenv(innerLabEnv) != "" {
		l.Host().Bystander()
		fmt.Println("up")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	endings := map[string]func(*os.Process, io.Closer) error{
		"its tests end": func(_ *os.Process, input io.Closer) error { return input.Close() },
		"interrupted":   func(p *os.Process, _ io.Closer) error { return p.Signal(syscall.SIGINT) },
		"killed":        func(p *os.Process, _ io.Closer) error { return p.Kill() },
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			before := labCgroups(t)
			inner, input := startInnerLab(t)
			assert.Greater(t, len(labCgroups(t)), len(before))
			assert.Contains(t, programs(t), "dockerd")

			require.NoError(t, end(inner.Process, input))
			operator.Eventually(t, "its cgroups are gone", func() bool { return len(labCgroups(t)) == len(before) })
			assert.NotContains(t, programs(t), "dockerd")
			_ = inner.Wait()
		})
	}
}

func startInnerLab(t *testing.T) (*exec.Cmd, io.Closer) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, "-test.run=^TestNothingOutlivesALab$")
	cmd.Env = append(os.Environ(), innerLabEnv+"=1")
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "up\n", line)
	return cmd, input
}

// labCgroups lists every lab's group, in every hierarchy.
func labCgroups(t *testing.T) []string {
	t.Helper()
	var found []string
	require.NoError(t, filepath.WalkDir("/sys/fs/cgroup", func(path string, _ os.DirEntry, _ error) error {
		if strings.HasPrefix(filepath.Base(path), "sundown-lab-") {
			found = append(found, path)
			return filepath.SkipDir
		}
		return nil
	}))
	return found
}

func programs(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob("/proc/[0-9]*/comm")
	require.NoError(t, err)
	var names []string
	for _, file := range files {
		name, _ := os.ReadFile(file) // it may have ended
		names = append(names, strings.TrimSpace(string(name)))
	}
	return names
}
