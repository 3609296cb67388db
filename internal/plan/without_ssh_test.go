package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
)

func TestANodeWhoseMachineWasLeftIsNotTakenToBeGone(t *testing.T) {
	f := onTalos()
	f.Removals.Facts = []Removal{{Goal: RemoveNode, Nodes: []RemovedNode{{Name: "n9", Address: ip(9)}}}}
	_, problems := leaving(f, RemoveNode, "n9")
	assert.Equal(t, "node-unknown", codes(problems))

	f.Spec.Terraform, f.Terraform.Facts = nil, facts.Terraform{}
	_, problems = leaving(f, RemoveNode, "n9")
	assert.Empty(t, problems)
}
