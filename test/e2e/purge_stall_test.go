package e2e_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// BenchmarkAPurgeAgainstItsKubelet repeats the hardest purge of the demo, in which the kubelet brings back the 17 containers
// of its pods, and Rancher's agents the kubelet. A stall shows as a slowest purge far above the median.
func BenchmarkAPurgeAgainstItsKubelet(b *testing.B) {
	l := lab.New(b)
	var took []time.Duration
	for b.Loop() {
		h := l.Host()
		h.InstallRKE(lab.RKE{Full: true})
		h.Leftovers()
		h.Bystander()
		report := operator.NewShell(b, b.TempDir()).Run(purgeArgs(l, []*lab.Host{h}, "--yes")...).Exits(0).Report()
		require.Equal(b, []string{"etcd"}, h.Containers())
		purge := stepOf(report, spec.StepPurge, h.Address)
		require.Equal(b, 1, purge.Attempts)
		took = append(took, purge.EndedAt.Sub(purge.StartedAt))
		h.Stop()
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op") // most of that is the making of the host
	b.ReportMetric(took[len(took)/2].Seconds(), "median-s")
	b.ReportMetric(took[len(took)-1].Seconds(), "slowest-s")
}
