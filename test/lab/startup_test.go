package lab_test

import (
	"testing"

	"github.com/sundown/sundown/test/lab"
)

// BenchmarkStartUp shows which version should be the default. Run it with -benchtime 1x: every cluster stays up to the end.
func BenchmarkStartUp(b *testing.B) {
	for _, version := range []lab.Version{lab.Kubernetes123, lab.Kubernetes134} {
		b.Run(string(version), func(b *testing.B) {
			for b.Loop() {
				lab.New(b).Cluster(2, lab.ClusterOptions{KubernetesOptions: lab.KubernetesOptions{Version: version}})
			}
		})
	}
}
