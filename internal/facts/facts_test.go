package facts_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Package spec cannot import this one, and so has the number too.
func TestASpecMayListAsManyNodesAsARunTakesOn(t *testing.T) {
	s := spec.Spec{Name: "large"}
	for i := range facts.MaxNodes + 1 {
		s.Nodes = append(s.Nodes, spec.Node{Address: fmt.Sprintf("n%d.example.com", i)})
	}
	assert.ErrorContains(t, s.Validate(), "the limit is")
	s.Nodes = s.Nodes[:facts.MaxNodes]
	assert.NoError(t, s.Validate())
}
