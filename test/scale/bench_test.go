package scale

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
)

// BenchmarkTeardown times whole commands, which drain, purge and verify 100 nodes and then 1,000. Repeat it with -count.
func BenchmarkTeardown(b *testing.B) {
	for b.Loop() {
		small, _ := tearDown(b, facts.MaxNodes/10)
		large, peak := tearDown(b, facts.MaxNodes)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(small.Seconds(), "s/100-nodes")
		b.ReportMetric(large.Seconds(), "s/1000-nodes")
		b.ReportMetric(large.Seconds()/small.Seconds(), "ratio")
		b.ReportMetric(float64(peak)/1e6, "peak-MB")
	}
}

func tearDown(b *testing.B, nodes int) (took time.Duration, peakBytes int64) {
	cluster := simulated.New(b, nodes, pods)
	shell := patientShell(b, cluster)
	began := time.Now()
	command := shell.Start("destroy", "--yes")
	peak := make(chan int64)
	go func() { peak <- peakMemory(command) }()
	command.Wait().Exits(0)
	took, peakBytes = time.Since(began), <-peak

	require.Positive(b, peakBytes)
	requireGone(b, cluster.Hosts)
	storedUsage(b, shell).requireWithinLimits(b)
	return took, peakBytes
}

// peakMemory follows a process to its end. The kernel's ru_maxrss would count this process's memory too.
func peakMemory(p *operator.Process) (bytes int64) {
	for ; p.Running(); time.Sleep(50 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Cmd.Process.Pid)) // empty if it has just ended
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kiB int64
		if _, err := fmt.Sscan(line, &kiB); err == nil {
			bytes = kiB << 10
		}
	}
	return bytes
}
