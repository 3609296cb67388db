package e2e_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// nodeSources are the ways in which a spec can come by its nodes.
var nodeSources = map[string]func(w *world, s *spec.Spec){
	"nodes":   func(*world, *spec.Spec) {},
	"Rancher": func(_ *world, s *spec.Spec) { s.Nodes = nil },
	"Kubernetes": func(w *world, s *spec.Spec) {
		s.Nodes, s.Rancher, s.Kubernetes = nil, nil, &spec.Kubernetes{Kubeconfig: w.Kubernetes.Kubeconfig}
	},
	"Terraform": func(w *world, s *spec.Spec) { s.Nodes, s.NodesFrom = nil, w.Machines.Dir },
	"an inventory": func(w *world, s *spec.Spec) {
		w.Vars = append(w.Vars, "PATH="+filepath.Dir(w.Machines.Binary)+":"+filepath.Dir(tools.Need(w.T, tools.Ansible)))
		s.Nodes, s.NodesFrom = nil, w.WriteFile("hosts.ini", fmt.Sprintf("[k3s_cluster]\n%s\n%s\n%s\n", w.Hosts[0].Address, w.Hosts[1].Address, w.Hosts[2].Address))
	},
	"a cluster.yml that lacks the leaving nodes": func(w *world, s *spec.Spec) {
		s.Nodes, s.NodesFrom = nil, w.WriteFile("cluster.yml", fmt.Sprintf("nodes: [{address: %s, user: rke, ssh_key_path: %s}]\n", w.Hosts[0].Address, w.KeyFile))
	},
}

// The workflows' own tests block at every step. Here the sources and the hosts are real.
func TestABlockedCommandGivenAgainEndsAsAnUndisturbedOneWhateverTheSource(t *testing.T) {
	const bystander = `resource "terraform_data" "bystander" {}`
	moments := []spec.Moment{spec.BeforeDrain, spec.BeforePurge, spec.BeforeDestroy}
	for i, name := range slices.Sorted(maps.Keys(nodeSources)) {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 3, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: machineBlocks(1, 2, 3) + bystander}})
			random := rand.New(rand.NewPCG(*slipSeed, uint64(i)))
			w.EditSpec(func(s *spec.Spec) {
				s.Terraform.Targets = []string{"terraform_data.node1"}
				nodeSources[name](w, s)
			})
			takeAway := func(h *lab.Host, args ...string) {
				moment := moments[random.IntN(len(moments))]
				w.EditSpec(func(s *spec.Spec) { s.Hooks = []spec.Hook{gateHook(moment)} })
				want := w.look()
				h.Run("rm -f /tmp/gate-*")
				w.Run(append(args, "--yes")...).Exits(4)
				openGate(moment, w.Hosts...)
				w.Run(append(args, "--yes")...).Exits(0)

				w.assertPurged(h)
				now := w.look()
				assert.Equal(t, without(want.Resources, "terraform_data."+h.Name), now.Resources, args)
				delete(want.Containers, h.Name)
				delete(now.Containers, h.Name)
				assert.Equal(t, want.Containers, now.Containers, args)
			}
			takeAway(w.Hosts[1], "remove-node", "node2")
			assert.Contains(t, w.Run("remove-node", "node2", "--yes").Exits(0).Stdout, "Nothing to do")
			w.Machines.Configure(machineBlocks(1) + bystander)
			takeAway(w.Hosts[2], "apply")
			assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
			takeAway(w.Hosts[0], "destroy")
			assert.Equal(t, w.Spec.Rancher == nil, w.Rancher.Cluster.Exists())
		})
	}
}
