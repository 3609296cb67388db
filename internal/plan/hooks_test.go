package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// withRoles is healthy(4), where n1 and n2 have etcd and n2 is also the control plane, as RKE's labels say.
func withRoles(hooks ...spec.Hook) Findings {
	f := healthy(4)
	f.Spec.Hooks = hooks
	members := f.Kubernetes.Facts.Members
	for i := range members {
		members[i].Installer = facts.ByRKE
	}
	members[1].Etcd, members[2].Etcd, members[2].ControlPlane = true, true, true
	return f
}

func TestHooksAtTheStartAndTheEndEncloseEveryOtherStep(t *testing.T) {
	f := withRoles(spec.Hook{Name: "last", After: spec.AfterEnd}, spec.Hook{Name: "early", Before: spec.BeforeDrain}, spec.Hook{Name: "first", Before: spec.BeforeStart})
	f.Spec.Order, f.Kubernetes.Facts.Outside.Balancers.RemovedTotal = spec.OrderDeleteFirst, 1
	assert.Equal(t, []spec.Step{"first", "balancers", "delete", "early", "cordon", "drain", "purge", "verify", "destroy", "last"}, accepted(t, f).Steps)
}

func TestAHookIsForTheNodesOfItsRole(t *testing.T) {
	for role, want := range map[spec.Role][]string{spec.RoleEtcd: {"n1", "n2"}, spec.RoleControlPlane: {"n2"}, spec.RoleWorker: {"n0", "n3"}} {
		p := accepted(t, withRoles(spec.Hook{Name: "h", Before: spec.BeforePurge, Role: role}))
		assert.Equal(t, want, NodeNames(p.NodesFor("h")), role)
		assert.Empty(t, p.Skipped(), "another role's node is no skip")
	}
}

func TestTheHostShowsARoleThatNoLabelDoes(t *testing.T) {
	f := healthy(3)
	f.Spec.Hooks = []spec.Hook{{Name: "h", Before: spec.BeforeStart, Role: spec.RoleEtcd}}
	// kubeadm's control plane looks like this wherever its etcd is.
	m := &f.Kubernetes.Facts.Members[0]
	m.Installer, m.Etcd, m.ControlPlane = facts.ByKubeadm, true, true
	_, problems := Decide(f)
	assert.Equal(t, "hook-failed", codes(problems), "a backup that would not be taken")
	f.Nodes[2].Scan.Facts.Roles = []spec.Role{spec.RoleEtcd}
	assert.Equal(t, []string{"n2"}, NodeNames(accepted(t, f).NodesFor("h")))
}

func TestAHookThatRunsOncePassesToTheNextNodeWhereItIsSkipped(t *testing.T) {
	f := withRoles(spec.Hook{Name: "h", Before: spec.BeforeStart, Role: spec.RoleEtcd, Once: true})
	assert.Equal(t, []string{"n1"}, NodeNames(accepted(t, f).NodesFor("h")))
	f.Skips.DeadNodes = []string{"n1"}
	assert.Equal(t, []string{"n2"}, NodeNames(accepted(t, f).NodesFor("h")))
}

func TestAStartHookThatCanRunNowhereIsRefused(t *testing.T) {
	f := withRoles(spec.Hook{Name: "h", Before: spec.BeforeStart, Role: spec.RoleControlPlane})
	f.Kubernetes.Facts.Members[2].Owned, f.Nodes[2].Scan = true, facts.Finding[facts.Host]{}
	_, problems := Decide(f)
	assert.Equal(t, "hook-failed", codes(problems))
	skipping(&f, "h:n2")
	accepted(t, f)
}

func TestAHookAfterTheEndRunsOnlyOnHostsThatStay(t *testing.T) {
	f := withRoles(spec.Hook{Name: "h", After: spec.AfterEnd, On: spec.OnNode})
	p := accepted(t, f)
	assert.NotContains(t, p.Steps, spec.Step("h"))
	assert.Contains(t, p.Notes, "the hook h does not run: the machines of its nodes are gone by the end")
	f.Terraform.Facts.Changes = f.Terraform.Facts.Changes[:3]
	assert.Equal(t, []string{"n3"}, NodeNames(accepted(t, f).NodesFor("h")))
}

func TestAWorkersHookRunsBeforeRancherDeletesTheMachine(t *testing.T) {
	f := withRoles(
		spec.Hook{Name: "image", Before: spec.BeforeDestroy, On: spec.OnWorker},
		spec.Hook{Name: "leave", Before: spec.BeforePurge, On: spec.OnWorker},
		spec.Hook{Name: "whole", Before: spec.BeforeDestroy, On: spec.OnWorker, Once: true})
	assert.Equal(t, []spec.Step{"cordon", "drain", "delete", "leave", "purge", "verify", "image", "whole", "destroy"}, accepted(t, f).Steps)
	f.Kubernetes.Facts.Members[3].Owned = true
	assert.Equal(t, []spec.Step{"cordon", "drain", "leave", "image", "delete", "purge", "verify", "whole", "destroy"}, accepted(t, f).Steps)
}

func TestAnApprovalCoversAHooksRoleAndHowOftenItRuns(t *testing.T) {
	hook := spec.Hook{Name: "h", Before: spec.BeforeStart, Role: spec.RoleEtcd, Once: true}
	approved := accepted(t, withRoles(hook))
	for _, edit := range []func(*spec.Hook){func(h *spec.Hook) { h.Role = spec.RoleWorker }, func(h *spec.Hook) { h.Once = false }} {
		edited := hook
		edit(&edited)
		f := withRoles(edited)
		assert.Equal(t, "plan-changed", codes(accepted(t, f).Unapproved(approved)))
		_, err := approved.Amend(f.Spec, Skips{}, nothingFinished)
		assert.ErrorContains(t, err, "the hook h is new, or has moved")
	}
}
