package facts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestAnOriginIsReadAsTheTerraformSectionSays(t *testing.T) {
	s := spec.Spec{Terraform: &spec.Terraform{Dir: "/infra", Workspace: "prod", Targets: []string{"module.a"}}}
	assert.Equal(t, facts.Origin{Path: "/infra", Resource: `module.a["x#y"].rke_cluster.c`, Terraform: spec.Terraform{Dir: "/infra", Workspace: "prod"}},
		facts.OriginOf(s, `/infra/.#module.a["x#y"].rke_cluster.c`))
	assert.Equal(t, facts.Origin{Path: "/c#/cluster.yml"}, facts.OriginOf(s, "/c#/cluster.yml"))
}

func TestAReferenceToAKeyComesBackAsItWent(t *testing.T) {
	ref := facts.Inline{Item: "key/a b@[2001:db8::1]:22", Origin: facts.Origin{
		Path: "/my infra/100%?#", Resource: `module.a["&"].rke_cluster.c`, Planned: true,
		Terraform: spec.Terraform{Workspace: "prod", Binary: "/opt/tofu", VarFiles: []string{"/b.tfvars", "/a.tfvars"}},
	}}
	back, ok := facts.ParseInline(ref.String())
	require.True(t, ok)
	assert.Equal(t, ref, back)
	_, ok = facts.ParseInline("/home/inline:/key")
	assert.False(t, ok)
}
