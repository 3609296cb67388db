package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// gateHook blocks a run on each node until openGate has been run there.
func gateHook(before spec.Moment) spec.Hook {
	name := "gate-" + string(before)
	return spec.Hook{Name: name, Before: before, Run: spec.Command("test -e /tmp/" + name)}
}

func openGate(before spec.Moment, hosts ...*lab.Host) {
	for _, h := range hosts {
		h.Run("touch /tmp/gate-" + string(before))
	}
}

func TestAnotherClusterOfTheSameNameNeitherResumesNorTouchesARun(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoRancher: true})
	other := w.Lab.Cluster(1, lab.ClusterOptions{NoRancher: true})
	theirs := other.Spec
	w.EditSpec(func(s *spec.Spec) { s.Nodes, s.Hooks = nil, []spec.Hook{gateHook(spec.BeforePurge)} })
	w.Run("destroy", "--yes").Exits(4)
	ours, blocked, before := w.Spec, w.Run("status", "--json").Stdout, w.look()

	openGate(spec.BeforePurge, w.Hosts...)
	for name, edit := range map[string]func(*spec.Spec){
		"its kubeconfig alone": func(s *spec.Spec) { s.Kubernetes, s.Terraform, s.Hooks = theirs.Kubernetes, nil, nil },
		"its folder alone":     func(s *spec.Spec) { s.Kubernetes, s.Terraform, s.Hooks = nil, theirs.Terraform, nil },
		"its folder":           func(s *spec.Spec) { s.Terraform = theirs.Terraform },
		"with protect":         func(s *spec.Spec) { *s, s.Protect = theirs, true },
	} {
		w.EditSpec(func(s *spec.Spec) {
			*s = ours
			edit(s)
		})
		refused := w.Run("destroy", "--yes", "--json").Exits(3)
		assert.Contains(t, refused.Stderr, "another cluster called staging", name)
		assert.Equal(t, blocked, w.Run("status", "--json").Stdout, name)
	}
	assert.Equal(t, before, w.look())

	// The same cluster and state may be reached through other files.
	moved := filepath.Join(w.Dir, "moved")
	require.NoError(t, os.Rename(w.Machines.Dir, moved))
	w.Machines.Dir = moved
	w.EditSpec(func(s *spec.Spec) {
		*s = ours
		s.Terraform.Dir, s.Kubernetes = moved, &spec.Kubernetes{Kubeconfig: w.Kubernetes.KubeconfigFor("successor", rbacv1.PolicyRule{
			APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}})}
	})
	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
	assert.Contains(t, other.Hosts[0].Running(), "kubelet")
}

func TestAnEditedHookRunsOnlyOnceItIsApproved(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.LeftoverPod("web")
	h.Bystander()
	s := spec.Spec{Nodes: []spec.Node{{Address: h.Address}}, Hooks: []spec.Hook{
		{Name: "first", Before: spec.BeforePurge, Run: "echo first >>/tmp/ran"},
		{Name: "second", Before: spec.BeforePurge, Run: "exit 7"},
	}}
	writeSpec(l, s)
	sh.Run("destroy", "--yes").Exits(4)

	s.Hooks[0].Run, s.Hooks[1].Run = "echo never >>/tmp/ran", "echo edited >>/tmp/ran"
	writeSpec(l, s)
	waiting := sh.Run("destroy", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{"plan-changed"}, waiting.Problems())
	assert.Contains(t, waiting.Stderr, "echo edited")
	assert.Equal(t, "first", h.Run("cat /tmp/ran"))

	done := sh.Run("approve", lab.ClusterName, "--yes", "--json").Exits(0)
	assert.Equal(t, "first\nedited", h.Run("cat /tmp/ran"))
	assert.Equal(t, []string{"etcd"}, h.Containers())
	assert.Contains(t, done.Stdout, "exit 7", "the command that failed")
	assert.NotContains(t, done.Stdout, "never", "a command that did not run")
}

func TestProtectReachesAWorkerThatCannotReadTheSpecFile(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	evicted, release := w.stickyPod(w.Hosts[1])
	m := operator.NewTeam(w.Shell, filepath.Join(w.Home, "specs"))
	// Each process follows this path to its own working directory, and the worker's has no spec.
	file := filepath.Join("/proc/self/cwd", filepath.Base(w.SpecFile))
	m.Spawn(exec.Command("/bin/sh", "-c", `cd specs && exec "$0" --specs . --listen 127.0.0.1:0 --allow-inline`,
		operator.Program("sundown-worker"))).Await("the worker is ready")

	run := m.Start("destroy", "--yes", "--json", "-f", file)
	run.Until("the drain", evicted)
	w.EditSpec(func(s *spec.Spec) { s.Protect = true })
	assert.Equal(t, []string{"protected"}, run.Wait().Exits(4).Problems())
	release()
	assert.Zero(t, w.Rancher.Cluster.Deletes())
}

func TestProtectIsReadAfreshBeforeEachPhase(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	evicted, release := w.stickyPod(w.Hosts[1])
	protect := func(value string) { annotate(w.Rancher.Cluster, map[string]string{"sundown/protect": value}) }
	w.EditSpec(func(s *spec.Spec) {
		s.Hooks = []spec.Hook{{Name: "hold", Before: spec.BeforeDrain, Run: "touch /tmp/held; until test -e /tmp/go; do sleep 0.1; done"}}
	})
	run := w.Start("destroy", "--yes", "--json")
	run.Until("the hook", func() bool { return w.Hosts[0].Run("ls /tmp | grep -x held || true") != "" })
	protect("true")
	for _, h := range w.Hosts {
		h.Run("touch /tmp/go")
	}
	assert.Equal(t, []string{"protected"}, run.Wait().Exits(4).Problems())
	assert.Empty(t, w.Kubernetes.Cordoned())

	protect("false")
	run = w.Start("destroy", "--yes", "--json")
	run.Until("the drain", evicted)
	w.EditSpec(func(s *spec.Spec) { s.Protect = true })
	release()
	assert.Equal(t, []string{"protected"}, run.Wait().Exits(4).Problems())
	assert.Zero(t, w.Rancher.Cluster.Deletes())

	w.EditSpec(func(s *spec.Spec) { s.Protect = false })
	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
}
