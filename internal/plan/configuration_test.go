package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestAnApprovalCoversTerraformsConfigurationIfItRecordedOne(t *testing.T) {
	from := func(configuration string) Plan {
		return Plan{Goal: Teardown, Steps: []spec.Step{spec.StepDestroy}, Spec: spec.Spec{Terraform: &spec.Terraform{All: true}},
			Terraform: facts.Terraform{Configuration: configuration, Changes: []facts.Change{{Address: "vm.a", Action: facts.ActionDelete}}}}
	}
	assert.Empty(t, from("one").Unapproved(from("one")))
	assert.Empty(t, from("one").Unapproved(from("")))
	assert.NotEqual(t, from("one").Digest(""), from("two").Digest(""))
	problems := from("two").Unapproved(from("one"))
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, "Terraform's configuration")
}
