package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// machineBlocks gives each of these hosts, counted from 1, a block of its own.
func machineBlocks(numbers ...int) string {
	var config strings.Builder
	for _, n := range numbers {
		fmt.Fprintf(&config, "resource \"terraform_data\" \"node%d\" { input = var.hosts[%d] }\n", n, n-1)
	}
	return config.String()
}

// Terraform runs no destroy provisioner for either node: not for a block that is gone, nor for a tainted one.
func TestNodesAreRetiredBeforeAnApplyDeletesOrReplacesTheirMachines(t *testing.T) {
	w := newWorld(t, 4, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: machineBlocks(1, 2, 3, 4)}})
	w.EditSpec(func(s *spec.Spec) {
		s.Nodes = nil
		s.Hooks = []spec.Hook{
			{Name: "goodbye", Before: spec.BeforePurge, Run: `echo "$SUNDOWN_NODE" $(docker ps --format '{{.Names}}' | grep -x kubelet) >/tmp/goodbye`},
			{Name: "hold", Before: spec.BeforeDestroy, Run: `touch /tmp/held; until test -e /tmp/go; do sleep 0.1; done`},
		}
	})
	before := w.Machines.State()
	w.Machines.Run("taint", "terraform_data.node3")

	w.Machines.Configure(machineBlocks(1, 3))
	tooMany := w.Run("apply", "--yes", "--json").Exits(3)
	assert.Equal(t, []string{"quorum"}, tooMany.Problems())
	assert.Contains(t, tooMany.Stderr, "go in steps")
	assert.Equal(t, before, w.Machines.State())
	assert.Empty(t, w.Kubernetes.Cordoned())

	w.Machines.Configure(machineBlocks(1, 3, 4))
	evicted, release := w.stickyPod(w.Hosts[1])
	apply := w.Start("apply", "--yes")
	apply.Until("the drain", evicted)
	assert.Equal(t, []string{"node2", "node3"}, w.Kubernetes.Cordoned())
	assert.Contains(t, w.Hosts[1].Containers(), "kubelet")
	release()

	for _, h := range w.Hosts[1:3] {
		apply.Until("the last hook", func() bool { return h.Run("ls /tmp | grep -x held || true") != "" })
		assert.Equal(t, h.Name+" kubelet", h.Run("cat /tmp/goodbye"))
		w.assertPurged(h)
	}
	assert.Equal(t, []string{"node1", "node4"}, w.Kubernetes.Nodes())
	assert.Equal(t, before, w.Machines.State())
	w.Hosts[1].Run("touch /tmp/go")
	w.Hosts[2].Run("touch /tmp/go")
	apply.Wait().Exits(0)

	after := w.Machines.State()
	assert.NotContains(t, []string{"", before["terraform_data.node3"]}, after["terraform_data.node3"])
	assert.Equal(t, without(before, "terraform_data.node2", "terraform_data.node3"), without(after, "terraform_data.node3"))
	assert.Subset(t, w.Hosts[3].Containers(), []string{"etcd", "kubelet"})
	w.Hosts[3].Run("test ! -e /tmp/goodbye")
}
