package e2e_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// elsewhere is the same operator on a machine that has no record of any run.
func (w *world) elsewhere() *operator.Shell {
	return operator.NewShell(w.T, w.Dir, append(w.Env, "SUNDOWN_HOME="+w.T.TempDir())...)
}

// assertNotFound checks that a refusal leads with what was not found, and offers no way past a live cluster.
func assertNotFound(t testing.TB, refused operator.Result, texts ...string) {
	t.Helper()
	require.Equal(t, "not-found", refused.Exits(3).Problems()[0])
	for _, text := range texts {
		assert.Contains(t, refused.Stderr, text)
	}
	assert.NotRegexp(t, "--live|--skip", refused.Stderr)
}

func TestAMistypedClusterIsRefusedWithItsNearestName(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	before, working := w.look(), w.Spec
	for _, edit := range []func(*spec.Spec){
		func(s *spec.Spec) { s.Nodes, s.Terraform = nil, nil },
		func(s *spec.Spec) { s.Nodes = nil },
		func(s *spec.Spec) { s.Terraform = nil },
	} {
		w.EditSpec(func(s *spec.Spec) {
			*s = working
			s.Name = "stagign"
			edit(s)
		})
		refused := w.Run("destroy", "--yes", "--json")
		assertNotFound(t, refused, `no cluster "stagign"`, w.Rancher.URL, "the nearest name is staging")
		assert.Len(t, refused.Problems(), 1)
		assert.NotContains(t, refused.Stderr, "--missing-ok")
	}
	assertNotFound(t, w.Run("remove-node", "node2", "--yes", "--json"), "the nearest name is staging")

	// The flag gets past the name, and no further.
	insisted := w.Run("destroy", "--yes", "--json", "--missing-ok").Exits(3)
	assert.NotRegexp(t, "--live|--skip", insisted.Stderr)
	w.EditSpec(func(s *spec.Spec) { s.Nodes = nil })
	unchecked := w.Run("destroy", "--yes", "--json", "--missing-ok").Exits(0)
	assert.Regexp(t, `no cluster "stagign"`, unchecked.Report().NotChecked)
	assert.NotContains(t, unchecked.Stderr, "nothing is left")
	assert.Equal(t, before, w.look())
}

func TestOnlyTheRunOnRecordShowsThatADeletedClusterIsGone(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoMachines: true})
	listed := w.Spec.Nodes
	w.EditSpec(func(s *spec.Spec) {
		s.Nodes, s.Hooks = nil, []spec.Hook{{Name: "gate", Before: spec.BeforePurge, Run: "test -e /tmp/open"}}
	})
	w.Run("destroy", "--yes").Exits(4)
	require.False(t, w.Rancher.Cluster.Exists())
	stranded := w.look()

	assertNotFound(t, w.elsewhere().Run("destroy", "--yes", "--json"), "--missing-ok")
	w.Run("cancel", lab.ClusterName).Exits(0)
	assertNotFound(t, w.Run("destroy", "--yes", "--json"), "were not purged: "+w.Hosts[0].Address)
	assert.Equal(t, stranded, w.look())

	// The lab's API server outlives the cluster, and a host that reaches it would count as live.
	w.Kubernetes.StopAPIServer()
	w.EditSpec(func(s *spec.Spec) { s.Nodes, s.Hooks = listed, nil })
	assertNotFound(t, w.elsewhere().Run("destroy", "--yes", "--json"))
	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
	assert.Contains(t, w.elsewhere().Run("destroy", "--yes").Exits(0).Stdout, "nothing is left", "clean hosts need no record")

	w.EditSpec(func(s *spec.Spec) { s.Nodes = nil })
	for _, command := range [][]string{{"destroy", "--yes"}, {"plan"}, {"destroy", "--yes"}} {
		assert.Contains(t, w.Run(command...).Exits(0).Stdout, "nothing is left", "runs that found nothing hide no record")
	}
	assertNotFound(t, w.elsewhere().Run("plan", "--json"))
}

func TestAHookThatCanNeverRunIsRefusedOrNamed(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	m := l.Machines(hosts, lab.MachinesOptions{})
	before := m.State()
	with := func(h spec.Hook) {
		h.Name, h.Run = "backup", "never run"
		writeSpec(l, spec.Spec{Terraform: &spec.Terraform{Dir: m.Dir, Binary: m.Binary, Targets: []string{"module.nodes"}}, Hooks: []spec.Hook{h}})
	}
	with(spec.Hook{Resource: "module.nodes.terraform_data.vms"})
	assertNotFound(t, sh.Run("destroy", "--yes", "--json"), "module.nodes.terraform_data.vms")
	with(spec.Hook{Before: spec.BeforeDestroy})
	assertNotFound(t, sh.Run("destroy", "--yes", "--json"), "the hook backup runs on each node")
	with(spec.Hook{Resource: "terraform_data.bystander"})
	assert.Contains(t, sh.Run("plan").Exits(0).Stdout, "the hook backup does not run")
	assert.Equal(t, before, m.State())
}

func TestAKubeconfigThroughRanchersProxyCannotDrainAfterTheDelete(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	proxied := w.WriteFile("proxied", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}], users: [{name: u, user: {token: %q}}]}`,
		w.Rancher.URL+"/k8s/clusters/"+w.Rancher.Cluster.ID, w.Rancher.CAFile, w.Rancher.Token))
	w.EditSpec(func(s *spec.Spec) {
		s.Order, s.Kubernetes = spec.OrderDeleteFirst, &spec.Kubernetes{Kubeconfig: proxied}
	})
	before := w.look()
	refused := w.Run("destroy", "--yes", "--json").Exits(3)
	assert.Equal(t, []string{"kubernetes-config"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "Rancher's proxy")
	assert.Equal(t, before, w.look())

	w.EditSpec(func(s *spec.Spec) { s.Order = "" })
	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
}
