package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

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
