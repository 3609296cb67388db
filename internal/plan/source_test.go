package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func TestAnOriginIsReadAsTheTerraformSectionSays(t *testing.T) {
	s := spec.Spec{Terraform: &spec.Terraform{Dir: "/infra", Workspace: "prod", Targets: []string{"module.a"}}}
	assert.Equal(t, plan.Origin{Path: "/infra", Resource: `module.a["x#y"].rke_cluster.c`, Terraform: spec.Terraform{Dir: "/infra", Workspace: "prod"}},
		plan.OriginOf(s, `/infra/.#module.a["x#y"].rke_cluster.c`))
	assert.Equal(t, plan.Origin{Path: "/c#/cluster.yml"}, plan.OriginOf(s, "/c#/cluster.yml"))
}

func TestAReferenceToAKeyComesBackAsItWent(t *testing.T) {
	ref := plan.Inline{Item: "key/a b@[2001:db8::1]:22", Origin: plan.Origin{
		Path: "/my infra/100%?#", Resource: `module.a["&"].rke_cluster.c`, Planned: true,
		Terraform: spec.Terraform{Workspace: "prod", Binary: "/opt/tofu", VarFiles: []string{"/b.tfvars", "/a.tfvars"}},
	}}
	back, ok := plan.ParseInline(ref.String())
	require.True(t, ok)
	assert.Equal(t, ref, back)
	_, ok = plan.ParseInline("/home/inline:/key")
	assert.False(t, ok)
}

func TestAGateTakesNeitherSilenceNorAnEmptySourceForSuccess(t *testing.T) {
	// For a teardown, this state says that all is gone.
	f := plan.Facts{
		Spec:      spec.Spec{NodesFrom: "/infra", Terraform: &spec.Terraform{Dir: "/infra", All: true}},
		Terraform: plan.Finding[plan.Terraform]{Facts: plan.Terraform{Lineage: "l", TargetsMachines: true}},
	}
	silent, empty := f, f
	silent.Source.Facts.Nodes = []spec.Node{{Address: "192.0.2.1"}}
	silent.Nodes = silent.Listed()
	silent.Nodes[0].Scan.Problems = []spec.Problem{{Code: spec.CodeSSHTimeout}}
	empty.Source.Problems = []spec.Problem{{Code: spec.CodeNoNodes}}

	for code, f := range map[spec.Code]plan.Facts{spec.CodeSSHTimeout: silent, spec.CodeNoNodes: empty} {
		p, problems := plan.Decide(f)
		assert.Empty(t, problems)
		assert.Empty(t, p.Phases)
		f.Gate = true
		_, problems = plan.Decide(f)
		require.Len(t, problems, 1)
		assert.Equal(t, code, problems[0].Code)
	}
}

func TestASourceThatCannotBeReadIsNotAFinishedTeardown(t *testing.T) {
	for _, code := range []spec.Code{spec.CodeSource, spec.CodeNoNodes} {
		f := plan.Facts{Spec: spec.Spec{NodesFrom: "/hosts.ini"}}
		f.Source.Problems = []spec.Problem{{Code: code}}
		_, problems := plan.Decide(f)
		assert.Equal(t, f.Source.Problems, problems)
	}
}
