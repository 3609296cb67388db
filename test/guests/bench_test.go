//go:build vm

package guests_test

import (
	"testing"

	"github.com/sundown/sundown/test/lab/guest"
)

// Each iteration has a new worker with the tests' workload, and times only its cleaning.
// kubeadm reset does less: it leaves links, firewall rules and the network's configuration.
func BenchmarkCleanAWorker(b *testing.B) {
	for name, clean := range map[string]func(*node){
		"purge":         func(n *node) { n.purge("root").Exits(0) },
		"kubeadm-reset": func(n *node) { n.Run("kubeadm reset --force") },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				n := newNode(b, guest.Start)
				c := guest.NewCluster(n.lab, guest.ClusterOptions{})
				c.Join(n.Guest)
				n.runWorkload(c)
				b.StartTimer()
				clean(n)
			}
		})
	}
}
