package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestWithScopeNoneNodesAndTheClusterGoWithoutALogin(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true})
	w.EditSpec(func(s *spec.Spec) { s.Nodes, s.SSH.User = nil, "nobody" })
	w.Run("plan").Exits(3)
	w.EditSpec(func(s *spec.Spec) { s.Purge.Scope = spec.ScopeNone })

	removed := w.Run("remove-node", w.Hosts[1].Name, "--yes").Exits(0).Stdout
	assert.Contains(t, removed, "not examined")
	assert.False(t, w.Hosts[1].Up())
	assert.True(t, w.Hosts[0].Up())
	assert.Equal(t, []string{w.Hosts[0].Name}, w.Kubernetes.Nodes())

	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
	w.Kubernetes.StopAPIServer()
	assert.Contains(t, w.Run("destroy", "--yes").Exits(0).Stdout, "Nothing to do")
}
