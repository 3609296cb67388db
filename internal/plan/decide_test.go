package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestWhatIsRefused(t *testing.T) {
	hostsOnly := func(f *Findings) {
		f.dropCluster()
		f.Nodes[0].Scan.Facts.APIAnswers, f.Nodes[1].Scan.Facts.APIAnswers = false, false
	}
	for _, c := range []struct {
		name string
		edit func(*Findings)
		want string
	}{
		{"nothing", func(*Findings) {}, ""},
		{"a host of another cluster, even with --live", func(f *Findings) { f.Nodes[1].Scan.Facts.CAs, f.Live = theirs, true }, "n1 wrong-cluster"},
		{"not a host in the middle of a CA rotation", func(f *Findings) { f.Nodes[1].Scan.Facts.CAs = facts.CAs{"old", "ours"} }, ""},
		{"a node of Rancher's own cluster", func(f *Findings) { f.Nodes[1].Scan.Facts.CAs = facts.CAs{"local"} }, "n1 rancher-server"},
		{"a live host whose CA cannot be read", func(f *Findings) { f.Nodes[1].Scan.Facts.CAs = nil }, "n1 cluster-live"},
		{"a live host of a cluster from the same snapshot", func(f *Findings) {
			f.Kubernetes.Facts.Members = f.Kubernetes.Facts.Members[:1]
		}, "192.0.2.1 cluster-live"},
		{"not a host with no trace of a cluster", func(f *Findings) { f.Nodes[1].Scan.Facts = facts.Host{ID: facts.HostID{HostKey: "k"}} }, ""},
		{"not the hosts of a dead cluster", hostsOnly, ""},
		{"the hosts of two dead clusters", func(f *Findings) {
			hostsOnly(f)
			f.Nodes[1].Scan.Facts.CAs = theirs
		}, "192.0.2.1 mixed-clusters"},
		{"a node that the spec leaves out", func(f *Findings) { f.Nodes = f.Nodes[:1] }, "n1 node-left-out"},
		{"not one that is left out and dead", func(f *Findings) { f.Nodes, f.Skips.DeadNodes = f.Nodes[:1], []string{"N1"} }, ""},
		{"one node listed twice", func(f *Findings) { f.Nodes[1].Listed.Name = "n0" }, "192.0.2.1 ambiguous, n1 node-left-out, 192.0.2.1 cluster-live"},
		{"a discovery that finds no node", func(f *Findings) { f.Spec.Nodes, f.Nodes, f.Kubernetes.Facts.Members = nil, nil, nil }, "no-nodes"},
		{"two machines with one address", func(f *Findings) {
			f.Terraform.Facts.Machines = append(f.Terraform.Facts.Machines, facts.Machine{Address: "aws_instance.other", Addresses: []string{ip(1)}})
		}, "n1 ambiguous"},
		{"not two machines that the provider id tells apart", func(f *Findings) {
			f.Terraform.Facts.Machines = append(f.Terraform.Facts.Machines, facts.Machine{Address: "aws_instance.other", IDs: []string{"i-7"}, Addresses: []string{ip(1)}})
			f.Kubernetes.Facts.Members[1].ProviderID = "aws:///eu-west-1a/i-7"
		}, ""},
		{"another Rancher cluster among the targets", func(f *Findings) {
			f.Terraform.Facts.Clusters = []facts.ClusterResource{{Address: vm(0), RancherID: "c-2"}}
		}, "terraform-second-cluster"},
		{"a dead API server", func(f *Findings) { f.Kubernetes.Problems = failing(spec.CodeKubernetesUnreachable) }, "kubernetes-unreachable"},
		{"not a dead API server without a drain", func(f *Findings) {
			f.Kubernetes.Problems = failing(spec.CodeKubernetesUnreachable)
			skipping(f, "drain")
		}, ""},
		{"a dead Rancher that the drain still needs", func(f *Findings) {
			f.Rancher.Problems = failing(spec.CodeRancherUnreachable)
			skipping(f, "delete")
		}, "rancher-unreachable"},
		{"Rancher's own cluster, whatever is skipped", func(f *Findings) {
			f.Rancher.Problems = failing(spec.CodeRancherServer)
			skipping(f, "delete", "drain")
		}, "rancher-server"},
		{"not a silent host whose purge is skipped", func(f *Findings) {
			f.Nodes[1].Scan = facts.Finding[facts.Host]{Problems: failing(spec.CodeSSHTimeout)}
			skipping(f, "purge:n1")
		}, ""},
		{"a hook on a host without a shell", func(f *Findings) {
			f.Spec.Hooks, f.Nodes[1].Scan.Facts.Hostname = []spec.Hook{{Name: "h", Before: spec.BeforePurge}}, ""
		}, "n1 hook-failed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := healthy(2)
			c.edit(&f)
			_, problems := Decide(f)
			assert.Equal(t, c.want, codes(problems))
		})
	}
}

func TestSilenceCountsAsAbsenceOnlyWhenAllElseAgrees(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Findings)
		gone bool
	}{
		"after a teardown":               {func(*Findings) {}, true},
		"the machine is still in state":  {func(f *Findings) { f.Terraform.Facts.Machines = healthy(1).Terraform.Facts.Machines }, false},
		"the targets never held a host":  {func(f *Findings) { f.Terraform.Facts.TargetsMachines = false }, false},
		"there is no state":              {func(f *Findings) { f.Terraform.Facts.Lineage = "" }, false},
		"Rancher could not be asked":     {func(f *Findings) { f.Rancher.Problems = failing(spec.CodeRancherUnreachable) }, false},
		"the host answers and denies us": {func(f *Findings) { f.Nodes[0].Scan.Problems = failing(spec.CodeSSHLogin) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := healthy(1)
			f.Rancher, f.Kubernetes = facts.Finding[facts.Rancher]{}, facts.Finding[facts.Kubernetes]{}
			f.Terraform.Facts.Changes, f.Terraform.Facts.Machines = nil, nil
			f.Nodes[0].Scan = facts.Finding[facts.Host]{Problems: failing(spec.CodeSSHTimeout)}
			c.edit(&f)
			p, problems := Decide(f)
			assert.Equal(t, c.gone, len(problems) == 0, codes(problems))
			assert.Equal(t, c.gone, len(p.Steps) == 0)
		})
	}
}

func TestHooksTakeTheirPlacesAmongTheSteps(t *testing.T) {
	f := healthy(1)
	f.Terraform.Facts.Changes = append(f.Terraform.Facts.Changes, facts.Change{Address: "helm_release.app", Action: "delete", InCluster: true})
	f.Spec.Hooks = []spec.Hook{
		{Name: "last", Before: spec.BeforeDestroy}, {Name: "vm", Resource: "module.nodes"}, {Name: "unused", Resource: "module.dns"},
		{Name: "app", Resource: "helm_release.app"}, {Name: "first", Before: spec.BeforeDrain}, {Name: "middle", Before: spec.BeforePurge},
	}
	p, problems := Decide(f)
	require.Empty(t, problems)
	assert.Equal(t, []spec.Step{"app", "release", "first", "cordon", "drain", "delete", "middle", "purge", "verify", "last", "vm", "destroy"}, p.Steps)
}

func TestAMachineWithoutANodeIsSetApart(t *testing.T) {
	f := healthy(2)
	f.Terraform.Facts.Machines[1].Addresses = []string{"198.51.100.1"}
	p, _ := Decide(f)
	assert.Equal(t, []string{vm(0)}, p.Nodes[0].Machines)
	assert.Equal(t, []string{vm(1)}, p.Unmatched)
}
