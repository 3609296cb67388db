package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
)

// A contest is two ways to do the same work.
type contest struct{ sundown, rival turn }

// A turn sets the work up, times one command, and checks the world.
type turn func(t *testing.T) usage

// usage is what one command took.
type usage struct {
	Seconds float64 `json:"seconds"`
	// CPUSeconds includes the processes that it started on this machine.
	CPUSeconds float64 `json:"cpuSeconds,omitempty"`
	// PeakMB is the largest resident size of its own process.
	PeakMB float64 `json:"peakMB,omitempty"`
}

// measure changes who goes first from run to run, so that a machine that drifts does so for both.
func measure(t *testing.T, c contest, runs int, warmUp bool) (r result) {
	take := func(name string, side turn) (used usage) {
		// A turn's guests and servers end with it.
		passed := t.Run(name, func(t *testing.T) {
			used = side(t)
			t.Logf("%.2f s, %.2f s of CPU, %.0f MB", used.Seconds, used.CPUSeconds, used.PeakMB)
		})
		if !passed {
			t.FailNow()
		}
		return used
	}
	if warmUp {
		take("warm-up-sundown", c.sundown)
		take("warm-up-rival", c.rival)
	}
	r.Runs = make([]run, runs)
	for i := range r.Runs {
		if pair := &r.Runs[i]; i%2 == 0 {
			pair.Sundown, pair.Rival = take("sundown", c.sundown), take("rival", c.rival)
		} else {
			pair.Rival, pair.Sundown = take("rival", c.rival), take("sundown", c.sundown)
		}
	}
	return r
}

// timed runs a command, which must succeed.
func timed(shell *operator.Shell, cmd *exec.Cmd) usage {
	shell.Patience = time.Hour
	began := time.Now()
	process := shell.Spawn(cmd)
	peak := make(chan float64, 1)
	go func() { peak <- peakMB(process) }()
	ended := process.Wait()
	took := time.Since(began)
	ended.Exits(0)
	return usage{took.Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), <-peak}
}

// peakMB follows a process to its end. The kernel's ru_maxrss would count this process's memory too.
func peakMB(p *operator.Process) (peak float64) {
	for ; p.Running(); time.Sleep(50 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid)) // empty if it has just ended
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kiB int64
		if _, err := fmt.Sscan(line, &kiB); err == nil {
			peak = float64(kiB<<10) / 1e6
		}
	}
	return peak
}

// sundown returns a command with an empty SUNDOWN_HOME. That is on a disk: in the lab's
// own folders, which are in memory, the engine's durability would cost nothing.
func sundown(t *testing.T, args ...string) *exec.Cmd {
	home, err := os.MkdirTemp("/var/tmp", "sundown-bench")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(home)) })
	cmd := exec.Command(operator.Program("sundown"), args...)
	cmd.Env = []string{"SUNDOWN_HOME=" + home}
	return cmd
}
