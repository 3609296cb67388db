package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func TestACheckBeforeAnApplyTakesNeitherSilenceNorAnEmptySourceForSuccess(t *testing.T) {
	// For a teardown, this state says that all is gone.
	f := plan.Findings{
		Spec:      spec.Spec{NodesFrom: "/infra", Terraform: &spec.Terraform{Dir: "/infra", All: true}},
		Terraform: facts.Finding[facts.Terraform]{Facts: facts.Terraform{Lineage: "l", TargetsMachines: true}},
	}
	silent, empty := f, f
	silent.Source.Facts.Nodes = []spec.Node{{Address: "192.0.2.1"}}
	silent.Nodes = silent.Listed()
	silent.Nodes[0].Scan.Problems = []spec.Problem{{Code: spec.CodeSSHTimeout}}
	empty.Source.Problems = []spec.Problem{{Code: spec.CodeNoNodes}}

	for code, f := range map[spec.Code]plan.Findings{spec.CodeSSHTimeout: silent, spec.CodeNoNodes: empty} {
		p, problems := plan.Decide(f)
		assert.Empty(t, problems)
		assert.Empty(t, p.Steps)
		f.BeforeApply = true
		_, problems = plan.Decide(f)
		require.Len(t, problems, 1)
		assert.Equal(t, code, problems[0].Code)
	}
}

func TestACheckBeforeAnApplyReportsAnEmptySourceOnce(t *testing.T) {
	f := plan.Findings{Spec: spec.Spec{NodesFrom: "/infra"}}
	f.BeforeApply = true
	f.Source.Problems = []spec.Problem{{Code: spec.CodeNoNodes}}
	_, problems := plan.Decide(f)
	assert.Equal(t, f.Source.Problems, problems)
}

func TestASourceThatCannotBeReadIsNotAFinishedTeardown(t *testing.T) {
	for _, code := range []spec.Code{spec.CodeSource, spec.CodeNoNodes} {
		f := plan.Findings{Spec: spec.Spec{NodesFrom: "/hosts.ini"}}
		f.Source.Problems = []spec.Problem{{Code: code}}
		_, problems := plan.Decide(f)
		assert.Equal(t, f.Source.Problems, problems)
	}
}
