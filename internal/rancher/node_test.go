package rancher_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

// worker returns node-2 as preflight sees it.
func (w *world) worker() facts.Member {
	found, err := w.inspect()
	require.NoError(w.t, err)
	return found.Members[1]
}

func (w *world) deleteNode(m facts.Member) error {
	return w.client().DeleteNode(w.t.Context(), identity(w.staging), m, func(string) {})
}

func TestDeleteNodeTakesOnlyThatNodeAndAsksOnce(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		node := w.worker()
		w.SetFaults(fakerancher.Faults{HoldDelete: true})
		w.config.Timeout = spec.Duration(100 * time.Millisecond)
		assert.Contains(t, w.problem(w.deleteNode(node), spec.CodeRancherRemoving).Message, "waiting on node-controller")

		w.SetFaults(fakerancher.Faults{})
		require.NoError(t, w.deleteNode(node))
		require.NoError(t, w.deleteNode(node))
		assert.Equal(t, []string{"node-1"}, w.staging.Nodes())
		assert.Equal(t, fakerancher.Active, w.staging.State())
		assert.Len(t, w.Writes(), 1)
	})
}

func TestANodeThatCannotBeSeenIsNotTakenForGone(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		node := w.worker()
		w.SetFaults(fakerancher.Faults{Withdrawn: true})
		assert.Contains(t, w.problem(w.deleteNode(node), spec.CodeRancherDenied).Message, "403")
	})
}

func TestANewHostUnderTheNodesIDIsSpared(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		node := w.worker()
		w.staging.Update(func(s *fakerancher.Spec) { s.Nodes[0].Address = "192.0.2.99" })
		assert.Contains(t, w.problem(w.deleteNode(node), spec.CodeIdentityChanged).Message, "node-2")
		assert.Empty(t, w.Writes())
	})
}

func TestInspectNodeProvesTheRightToDelete(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		node := w.worker()
		notes, err := w.client().InspectNode(t.Context(), identity(w.staging), node)
		require.NoError(t, err)
		assert.Equal(t, node.Installer == facts.ByRKE, len(notes) == 1, "only RKE's nodes are cleaned up by Rancher: %v", notes)

		w.SetFaults(fakerancher.Faults{NoRemoveLink: true})
		_, err = w.client().InspectNode(t.Context(), identity(w.staging), node)
		assert.Contains(t, w.problem(err, spec.CodeRancherDenied).Message, "may see node node-2, but not delete it")
		assert.Empty(t, w.Writes())
	})
}

func TestRancherDoesNotManageTheNodesOfAnImportedCluster(t *testing.T) {
	assert.Empty(t, newWorld(t, fakerancher.Imported).worker().RancherID)
}
