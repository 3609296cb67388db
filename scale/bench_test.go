package scale

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/sundown/sundown/internal/lab/simulated"
	"github.com/sundown/sundown/internal/plan"
)

// BenchmarkTeardown times whole commands, which drain, purge and verify 100 nodes and then 1,000.
func BenchmarkTeardown(b *testing.B) {
	var small, large []float64
	var peak int64
	teardown := func(nodes int) float64 {
		cluster := simulated.New(b, nodes, pods)
		shell := patientShell(b, cluster)
		began := time.Now()
		command := shell.Start("destroy", "--yes")
		command.Wait().Exits(0)
		took := time.Since(began)
		requireGone(b, cluster.Hosts)
		storedUsage(b, shell).requireWithinLimits(b)
		peak = max(peak, command.Cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		b.Logf("%d nodes: %.1f s, of which %.1f s of the command's CPU", nodes, took.Seconds(),
			(command.Cmd.ProcessState.UserTime() + command.Cmd.ProcessState.SystemTime()).Seconds())
		return took.Seconds()
	}
	for b.Loop() {
		small, large = append(small, teardown(plan.MaxNodes/10)), append(large, teardown(plan.MaxNodes))
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(small), "s/100-nodes")
	b.ReportMetric(median(large), "s/1000-nodes")
	b.ReportMetric(median(large)/median(small), "ratio")
	b.ReportMetric(float64(peak)*1024/1e6, "peak-MB")
}
