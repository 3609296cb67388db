package rancher_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

func TestInspectGivesTheFactsOfOnlyThatCluster(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.Local().Update(func(s *fakerancher.Spec) { s.CA = certificate("local") })
		w.staging.Update(func(s *fakerancher.Spec) { s.Nodes = append(s.Nodes, fakerancher.Node{Name: "node-3", Pending: true}) })
		w.SetFaults(fakerancher.Faults{PageSize: 1, IgnoreFilters: true})
		w.FailNext(2, fakerancher.Unavailable)
		for _, w.config.Cluster = range []string{"staging", w.staging.ID} {
			facts, err := w.client().Inspect(t.Context(), false)
			require.NoError(t, err)
			for i := range facts.Members {
				m := &facts.Members[i]
				assert.NotEmpty(t, m.RancherID, m.Name)
				m.RancherID, m.RancherUID, m.Installer = "", "", ""
			}
			assert.Equal(t, plan.Rancher{
				Cluster:   identity(w.staging),
				CAs:       plan.ParseCAs(certificate("staging")),
				ServerCAs: plan.ParseCAs(certificate("local")),
				Members: []plan.Member{
					{Name: "node-1", Addresses: []string{"198.51.100.1", "192.0.2.1", "node-1"}, ProviderID: "lab://1", Etcd: true, ControlPlane: true, Ready: true},
					{Name: "node-2", Addresses: []string{"192.0.2.2", "node-2"}, Ready: true},
					{Name: "node-3", Addresses: []string{"node-3"}},
				},
			}, facts)
		}
		assert.Empty(t, w.Writes())
	})
}

func TestInspectSaysWhatRancherItselfRemoves(t *testing.T) {
	for name, c := range map[string]struct {
		kind  fakerancher.Kind
		owned bool
		note  string
	}{
		"custom":          {fakerancher.Custom, false, "flush iptables, on node-1, node-2"},
		"node driver":     {fakerancher.NodeDriver, true, "delete the machines that it created: node-1, node-2"},
		"custom v2":       {fakerancher.CustomV2, false, "leave RKE2 or K3s running on them: node-1, node-2"},
		"machine pools":   {fakerancher.MachinePools, true, "delete the machines that it created: node-1, node-2"},
		"imported":        {fakerancher.Imported, false, "only its own agents"},
		"hosted":          {fakerancher.Hosted, true, "delete it there with all its machines"},
		"hosted imported": {fakerancher.HostedImported, false, "only its own agents"},
	} {
		t.Run(name, func(t *testing.T) {
			facts, err := newWorld(t, c.kind).inspect()
			require.NoError(t, err)
			require.Len(t, facts.Notes, 1)
			assert.Contains(t, facts.Notes[0], c.note)
			require.Len(t, facts.Members, 2)
			for _, member := range facts.Members {
				assert.Equal(t, c.owned, member.Owned, member.Name)
			}
		})
	}
}

func TestAMissingClusterComesWithTheNearestName(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	for name, typo := range map[string]bool{"Staging": true, "stagign": true, "stag": true, "stopping": false} {
		w.config.Cluster = name
		facts, err := w.inspect()
		require.NoError(t, err)
		assert.False(t, facts.Found())
		assert.Contains(t, facts.Missing.Message, w.config.URL+` has no cluster "`+name+`"`)
		assert.Contains(t, facts.Missing.Fix, "the nearest name is staging ("+w.staging.ID+")")
		assert.Equal(t, typo, facts.Missing.LooksLikeTypo, name)
	}
}

func TestAnAmbiguousNameIsRefused(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	twin := w.AddCluster(fakerancher.Spec{Name: "staging"})
	facts, err := w.inspect()
	assert.Contains(t, w.problem(err, spec.CodeAmbiguous).Message, w.staging.ID+", "+twin.ID)
	assert.False(t, facts.Found())
	_, err = w.client().Find(t.Context())
	w.problem(err, spec.CodeAmbiguous)
}

func TestRanchersOwnClusterIsRefusedWhateverItsName(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	w.Local().Update(func(s *fakerancher.Spec) { s.Name = "harmless" })
	w.config.Cluster = "harmless"
	_, err := w.client().Inspect(t.Context(), false)
	w.problem(err, spec.CodeRancherServer)
	w.problem(w.client().Delete(t.Context(), identity(w.Local())), spec.CodeRancherServer)
	assert.Empty(t, w.Writes())
}

func TestOnlyADeleteNeedsTheRightToDelete(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.SetFaults(fakerancher.Faults{NoRemoveLink: true})
		facts, err := w.inspect()
		assert.Contains(t, w.problem(err, spec.CodeRancherDenied).Fix, "--skip delete")
		assert.Len(t, facts.Members, 2, "the facts come with the error")
		_, err = w.client().Inspect(t.Context(), false)
		assert.NoError(t, err)
	})
}

func TestAV2ClusterIsRefusedWhileItsMachinesCannotBeSeen(t *testing.T) {
	w := newWorld(t, fakerancher.MachinePools)
	w.SetFaults(fakerancher.Faults{NoV1Types: true})
	_, err := w.inspect()
	assert.Contains(t, w.problem(err, spec.CodeRancherDenied).Message, "cannot see the provisioning record")
}

func TestAClusterIsFoundByItsLastRecord(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.SetFaults(fakerancher.Faults{Linger: fakerancher.Provisioning})
		w.staging.Remove()
		facts, err := w.inspect()
		require.NoError(t, err)
		assert.True(t, facts.Removing)
		assert.Equal(t, plan.ClusterID{ID: w.staging.ID, Provisioning: w.staging.Provisioning}, facts.Cluster)

		w.config.Timeout = 1
		require.NoError(t, w.client().Delete(t.Context(), facts.Cluster))
		w.problem(w.client().AwaitGone(t.Context(), facts.Cluster, ignore), spec.CodeRancherRemoving)
	})
}
