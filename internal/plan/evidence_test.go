package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// afterTheTeardown is healthy(1) once its cluster and machine have gone, with the run that did that on record.
func afterTheTeardown(t *testing.T) Findings {
	f := healthy(1)
	p, problems := Decide(f)
	require.Empty(t, problems)
	f.Removals.Facts = []Removal{p.Removal(func(spec.Step, string) bool { return true })}
	f.Rancher.Facts, f.Kubernetes.Facts = facts.Rancher{Missing: facts.Missing{Kind: facts.MissingCluster}}, facts.Kubernetes{}
	f.Terraform.Facts.Changes, f.Terraform.Facts.Machines = nil, nil
	f.Spec.Nodes, f.Nodes = nil, nil
	f.Terraform.Facts.Missing = []facts.Missing{{Kind: facts.MissingTarget, Name: "module.nodes"}}
	return f
}

func TestARunOnRecordShowsOnlyWhatItRemovedToBeGone(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Findings)
		want string
	}{
		"all of it":            {func(*Findings) {}, ""},
		"no record":            {func(f *Findings) { f.Removals.Facts = nil }, "not-found, not-found"},
		"on another Rancher":   {func(f *Findings) { f.Removals.Facts[0].Rancher.URL += ".other" }, "not-found"},
		"in another state":     {func(f *Findings) { f.Terraform.Facts.Lineage = "other" }, "not-found"},
		"another target":       {func(f *Findings) { f.Terraform.Facts.Missing[0].Name = "module.ndoes" }, "not-found"},
		"built again, renamed": {func(f *Findings) { f.Terraform.Facts.Machines = []facts.Machine{{Address: "aws_instance.renamed"}} }, "not-found"},
		"a host left unpurged": {func(f *Findings) { f.Removals.Facts[0].Nodes[0].Gone = false }, "not-found"},
	} {
		f := afterTheTeardown(t)
		c.edit(&f)
		p, problems := Decide(f)
		assert.Equal(t, c.want, codes(problems), name)
		assert.Empty(t, p.Steps, name)
	}
}

func TestACancelledDestroyLeavesARecordOfWhatWent(t *testing.T) {
	p, _ := Decide(healthy(2))
	p.Terraform.Changes[0].Status = facts.ChangeDestroyed
	assert.Equal(t, []string{vm(0)}, p.Removal(func(spec.Step, string) bool { return false }).Destroyed)
}

func TestAHostWhoseMachineSundownDestroyedIsToBeTakenOutOfTheSpec(t *testing.T) {
	f := healthy(2)
	f.Removals.Facts = []Removal{{Goal: Apply, Nodes: []RemovedNode{{Name: "n1", Address: ip(1), Gone: true, Destroyed: true}}}}
	f.Kubernetes.Facts.Members = f.Kubernetes.Facts.Members[:1]
	f.Terraform.Facts.Machines, f.Terraform.Facts.Changes = f.Terraform.Facts.Machines[:1], f.Terraform.Facts.Changes[:1]
	f.Nodes[1].Scan = facts.Finding[facts.Host]{Problems: failing(spec.CodeSSHTimeout)}
	p, problems := Decide(f)
	require.Equal(t, ip(1)+" ssh-timeout", codes(problems))
	assert.True(t, p.Unproven, "or the record would not be read")
	assert.Contains(t, problems[0].Message, "Sundown destroyed its machine")
	assert.Contains(t, problems[0].Fix, "remove nodes[1]")
}

func TestNoSkipIsAdvisedForWhatMayBeATypo(t *testing.T) {
	dead := []spec.Problem{{Code: spec.CodeKubernetesUnreachable, Fix: "pass --skip drain"}}
	for name, edit := range map[string]func(*Findings){
		"a kubeconfig, while the hosts reach their server": func(f *Findings) { f.Spec.Kubernetes = &spec.Kubernetes{} },
		"a kubeconfig that alone knows the hosts":          func(f *Findings) { f.Spec.Kubernetes, f.Spec.Nodes, f.Nodes = &spec.Kubernetes{}, nil, nil },
		"beside a name that is not found":                  func(f *Findings) { f.Terraform.Facts.Missing = []facts.Missing{{Kind: facts.MissingTarget}} },
	} {
		f := healthy(1)
		f.Kubernetes = facts.Finding[facts.Kubernetes]{Problems: dead}
		edit(&f)
		_, problems := Decide(f)
		assert.Contains(t, codes(problems), "kubernetes-unreachable", name)
		for _, problem := range problems {
			assert.NotContains(t, problem.Fix, "--skip", name)
		}
	}
}

func TestPodsAreNotLeftToAPurgeThatIsSkipped(t *testing.T) {
	for want, skips := range map[string][]string{
		"left to the purge: why":                                                nil,
		"left running until the machine goes: why":                              {"purge"},
		"left running, since the purge is skipped: why":                         {"purge", "destroy"},
		"left to the purge, but on n1 left running until the machine goes: why": {"purge:n1"},
	} {
		f := healthy(2)
		f.Kubernetes.Facts.Pods = []spec.PodRule{{Rule: "left to the purge: why"}}
		skipping(&f, skips...)
		p, _ := Decide(f)
		assert.Equal(t, want, p.PodRules()[0].Rule)
	}
}
