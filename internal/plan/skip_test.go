package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestASkipThatWouldSpareNothingIsRefused(t *testing.T) {
	for _, c := range []struct {
		goal       Goal
		skip, hint string
	}{
		{Teardown, "volumes", "reclaim"}, {Teardown, "attachments", "reclaim"}, {Teardown, "etcd", "leave it out"},
		{RemoveNode, "reclaim", "leave it out"}, {Apply, "balancers", "leave it out"},
	} {
		_, err := ParseSkips(c.goal, spec.Spec{}, []string{c.skip}, nil)
		var problem spec.Problem
		assert.ErrorAs(t, err, &problem, c)
		assert.Contains(t, problem.Fix, c.hint, c)
	}
}

func TestAnUnknownNameIsGivenAWayOn(t *testing.T) {
	assert.Equal(t, "name one of: worker-1", checkNames([]string{"worker-9"}, []Node{{Name: "worker-1"}})[0].Fix)
	assert.Contains(t, checkNames([]string{"worker-9"}, nil)[0].Fix, "list it under nodes")
}

func TestANameIsNotCalledUnknownWhileWhatKnowsTheNamesFails(t *testing.T) {
	failures := map[spec.Code]func(*Findings){
		spec.CodeKubernetesUnreachable: func(f *Findings) { f.Kubernetes.Problems = failing(spec.CodeKubernetesUnreachable) },
		spec.CodeRancherUnreachable: func(f *Findings) {
			f.Rancher = facts.Finding[facts.Rancher]{Problems: failing(spec.CodeRancherUnreachable)}
		},
		spec.CodeTerraformConfig: func(f *Findings) { f.Source.Problems = failing(spec.CodeTerraformConfig) },
	}
	namings := map[string]func(*Findings){
		"skip": func(f *Findings) { skipping(f, "purge:n1") },
		"dead": func(f *Findings) { f.Skips.DeadNodes = []string{"n1"} },
		"remove": func(f *Findings) {
			f.Goal, f.Named = RemoveNode, []string{"n1"}
			f.ChooseLeavingNodes()
		},
	}
	for cause, fail := range failures {
		for naming, name := range namings {
			f := healthy(2)
			f.Kubernetes = facts.Finding[facts.Kubernetes]{}
			fail(&f)
			name(&f)
			_, problems := Decide(f)
			assert.Contains(t, codes(problems), cause, naming)
			assert.NotContains(t, codes(problems), spec.CodeNodeUnknown, naming)
		}
	}

	f := healthy(2)
	f.Kubernetes.Problems = failing(spec.CodeKubernetesConfig)
	skipping(&f, "purge:n9")
	_, problems := Decide(f)
	assert.Contains(t, codes(problems), spec.CodeNodeUnknown, "Kubernetes has listed its nodes")
}
