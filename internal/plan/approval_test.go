package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func planOf(t *testing.T, edit func(*Findings)) Plan {
	t.Helper()
	f := healthy(2)
	edit(&f)
	return accepted(t, f)
}

func TestAnApprovalCoversIdentitiesAndNotContainers(t *testing.T) {
	approved := planOf(t, func(*Findings) {})
	for what, edit := range map[string]func(*Findings){
		"":                       func(f *Findings) { f.Nodes[0].Scan.Facts.Remove.Total++ },
		"delete the cluster c-1": func(f *Findings) { f.Rancher.Facts.Cluster.UID = "uid-2" },
		"drain n1":               func(f *Findings) { f.Kubernetes.Facts.Members[1].UID = "rejoined" },
		"purge n1":               func(f *Findings) { f.Nodes[1].Scan.Facts.ID.MachineID = "another" },
		"delete " + vm(0):        func(f *Findings) { f.Terraform.Facts.Changes[0].Identity = "reused" },
		"run the hook h":         func(f *Findings) { f.Spec.Hooks = []spec.Hook{{Name: "h", Before: spec.BeforePurge}} },
	} {
		p := planOf(t, edit)
		if beyond := p.Unapproved(approved); what == "" {
			assert.Empty(t, beyond)
			assert.Equal(t, approved.Digest(""), p.Digest(""))
		} else if assert.Len(t, beyond, 1, what) {
			assert.Contains(t, beyond[0].Message, ": "+what)
			assert.NotEqual(t, approved.Digest(""), p.Digest(""))
		}
	}
	narrower := planOf(t, func(f *Findings) { skipping(f, "purge:n0", "destroy") })
	assert.Empty(t, narrower.Unapproved(approved))
	assert.NotEmpty(t, approved.Unapproved(narrower))
}

func TestARetryMayNarrowButNotWiden(t *testing.T) {
	for _, c := range []struct {
		edit func(*spec.Spec)
		want string
	}{
		{func(s *spec.Spec) { s.SSH.KeyFile, s.Rancher.TokenFile = "/new/key", "/new/token" }, ""},
		{func(s *spec.Spec) { s.Kubernetes = &spec.Kubernetes{Kubeconfig: "/direct"} }, ""},
		{func(s *spec.Spec) { s.Terraform.Targets = []string{vm(0)} }, ""},
		{func(s *spec.Spec) { s.Nodes, s.Terraform.Targets = s.Nodes[:1], []string{vm(0)} }, ""},
		{func(s *spec.Spec) { s.Rancher, s.Terraform = nil, nil }, ""},
		{func(s *spec.Spec) { s.Nodes = s.Nodes[:1] }, "n1 left the spec, yet its machine is still a target"},
		{func(s *spec.Spec) { s.Nodes[1].Address = ip(9) }, "the node 192.0.2.9 is new"},
		{func(s *spec.Spec) { s.Rancher.Cluster = "production" }, "the Rancher cluster is new"},
		{func(s *spec.Spec) { s.Terraform.Targets = []string{"module.nodes", "module.dns"} }, "new in terraform.targets: module.dns"},
		{func(s *spec.Spec) { s.Terraform.Targets, s.Terraform.All = nil, true }, "terraform.all is new"},
		{func(s *spec.Spec) { s.Purge.Scope = spec.ScopeHost }, "scope grew to host"},
		{func(s *spec.Spec) { s.Order = spec.OrderDeleteFirst }, "the order changed"},
		{func(s *spec.Spec) { s.Hooks = []spec.Hook{{Name: "h", Before: spec.BeforePurge}} }, "the hook h is new"},
	} {
		approved, s := planOf(t, func(*Findings) {}), healthy(2).Spec
		c.edit(&s)
		amended, err := approved.Amend(s, Skips{}, nothingFinished)
		if c.want != "" {
			assert.ErrorContains(t, err, c.want)
			continue
		}
		require.NoError(t, err)
		assert.Empty(t, amended.Unapproved(approved))
		assert.Equal(t, s.SSH.KeyFile, amended.Nodes[0].Access.SSH.KeyFile)
	}
}

func TestAChangeThatNeededPreparingCannotBeAddedLate(t *testing.T) {
	p := planOf(t, func(f *Findings) {
		f.Spec.Hooks = []spec.Hook{{Name: "detach", Resource: "null_resource.agent"}}
		f.Terraform.Facts.Changes = f.Terraform.Facts.Changes[:1]
	})
	for address, allowed := range map[string]bool{"aws_eip.a": true, vm(1): false, "null_resource.agent[0]": false} {
		grown, err := p.WithChanges([]facts.Change{{Address: address, Action: "delete"}})
		assert.Equal(t, allowed, err == nil, address)
		assert.Equal(t, allowed, slices.Contains(grown.Destroys(), address), address)
	}
}
