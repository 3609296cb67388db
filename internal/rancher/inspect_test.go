package rancher_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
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
			found, err := w.client().Inspect(t.Context(), false)
			require.NoError(t, err)
			for i := range found.Members {
				m := &found.Members[i]
				assert.NotEmpty(t, m.RancherID, m.Name)
				m.RancherID, m.RancherUID, m.Installer = "", "", ""
			}
			assert.Equal(t, facts.Rancher{
				Cluster:   identity(w.staging),
				CAs:       facts.ParseCAs(certificate("staging")),
				ServerCAs: facts.ParseCAs(certificate("local")),
				Members: []facts.Member{
					{Name: "node-1", Addresses: []string{"198.51.100.1", "192.0.2.1", "node-1"}, ProviderID: "lab://1", Etcd: true, ControlPlane: true, Ready: true},
					{Name: "node-2", Addresses: []string{"192.0.2.2", "node-2"}, Ready: true},
					{Name: "node-3", Addresses: []string{"node-3"}},
				},
			}, found)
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
		"custom":             {fakerancher.Custom, false, "flush iptables, on node-1, node-2"},
		"node driver":        {fakerancher.NodeDriver, true, "delete the machines that it created: node-1, node-2"},
		"custom v2":          {fakerancher.CustomV2, false, "leave RKE2 or K3s running on them: node-1, node-2"},
		"machine pools":      {fakerancher.MachinePools, true, "delete the machines that it created: node-1, node-2"},
		"Elemental":          {fakerancher.ElementalPools, true, "to their provider (elemental.cattle.io), which deletes or resets them: node-1, node-2"},
		"a provider's pools": {fakerancher.ProviderPools, true, "to their provider (infrastructure.cluster.x-k8s.io)"},
		"imported":           {fakerancher.Imported, false, "only its own agents"},
		"hosted":             {fakerancher.Hosted, true, "delete it there with all its machines"},
		"hosted imported":    {fakerancher.HostedImported, false, "only its own agents"},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := newWorld(t, c.kind).inspect()
			require.NoError(t, err)
			require.Len(t, found.Notes, 1)
			assert.Contains(t, found.Notes[0], c.note)
			require.Len(t, found.Members, 2)
			for _, member := range found.Members {
				assert.Equal(t, c.owned, member.Owned, member.Name)
			}
		})
	}
}

func TestAMissingClusterComesWithTheNearestName(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	for name, typo := range map[string]bool{"Staging": true, "stagign": true, "stag": true, "stopping": false} {
		w.config.Cluster = name
		found, err := w.inspect()
		require.NoError(t, err)
		assert.False(t, found.Found())
		assert.Contains(t, found.Missing.Message, w.config.URL+` has no cluster "`+name+`"`)
		assert.Contains(t, found.Missing.Fix, "the nearest name is staging ("+w.staging.ID+")")
		assert.Equal(t, typo, found.Missing.LooksLikeTypo, name)
	}
}

func TestAnAmbiguousNameIsRefused(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	twin := w.AddCluster(fakerancher.Spec{Name: "staging"})
	found, err := w.inspect()
	assert.Contains(t, w.problem(err, spec.CodeAmbiguous).Message, w.staging.ID+", "+twin.ID)
	assert.False(t, found.Found())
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
		found, err := w.inspect()
		assert.Contains(t, w.problem(err, spec.CodeRancherDenied).Fix, "--skip delete")
		assert.Len(t, found.Members, 2, "the facts come with the error")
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
		found, err := w.inspect()
		require.NoError(t, err)
		assert.True(t, found.Removing)
		assert.Equal(t, facts.ClusterID{ID: w.staging.ID, Provisioning: w.staging.Provisioning}, found.Cluster)

		w.config.Timeout = 1
		require.NoError(t, w.client().Delete(t.Context(), found.Cluster))
		w.problem(w.client().AwaitGone(t.Context(), found.Cluster, ignore), spec.CodeRancherRemoving)
	})
}

func TestAClusterThatClusterAPIWouldRebuildIsRefused(t *testing.T) {
	w := newWorld(t, fakerancher.Turtles)
	_, err := w.inspect()
	assert.Contains(t, w.problem(err, spec.CodeNodeInPool).Fix, "kubectl -n capi-clusters delete clusters.cluster.x-k8s.io staging")

	found, err := w.client().Inspect(t.Context(), false)
	require.NoError(t, err)
	require.Len(t, found.Members, 2)
	assert.True(t, found.Members[0].Owned, "a node that left would be replaced")
}

func TestTheCAOfRanchersOwnClusterIsDemandedOnlyOfATokenThatMayReadIt(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	w.Local().Update(func(s *fakerancher.Spec) { s.CA = certificate("local") })
	w.config.Cluster = "mistyped"
	found, err := w.inspect()
	require.NoError(t, err)
	assert.Equal(t, facts.ParseCAs(certificate("local")), found.ServerCAs)

	w.config.Cluster = "staging"
	for _, faults := range []fakerancher.Faults{{ForbiddenWhenGone: true}, {LocalAPI: http.StatusForbidden}} {
		w.SetFaults(faults)
		found, err = w.inspect()
		require.NoError(t, err)
		assert.Empty(t, found.ServerCAs)
	}
	w.SetFaults(fakerancher.Faults{LocalAPI: http.StatusServiceUnavailable})
	_, err = w.inspect()
	w.problem(err, spec.CodeRancherUnreachable)
}
