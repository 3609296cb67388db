package rancher_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

func TestClustersAreListedWithTheirAnnotationsFromEitherRecord(t *testing.T) {
	w := newWorld(t, fakerancher.CustomV2)
	w.SetFaults(fakerancher.Faults{PageSize: 1})
	created := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	w.staging.Update(func(s *fakerancher.Spec) {
		s.Created, s.Annotations = created, map[string]string{"sundown/expires": "2027-01-15"}
		s.ProvisioningAnnotations = map[string]string{"sundown/expires": "2027-02-01", "sundown/protect": "true"}
	})
	clusters, err := w.client().Clusters(t.Context())
	require.NoError(t, err)
	assert.Len(t, clusters, 3)
	assert.Contains(t, clusters, facts.ListedCluster{Name: "staging", ID: w.staging.ID, UID: w.staging.UID, Created: created,
		Protected: true, Expires: []string{"2027-01-15", "2027-02-01"}})
	assert.True(t, slices.ContainsFunc(clusters, func(c facts.ListedCluster) bool { return c.ID == "local" && c.Local }))
}

func TestOnlyAClearNoLiftsTheProtectAnnotation(t *testing.T) {
	w := newWorld(t, fakerancher.Custom)
	for value, protects := range map[string]bool{"true": true, "": true, "until March": true, "flase": true, " False ": false, "no": false} {
		w.staging.Update(func(s *fakerancher.Spec) { s.Annotations = map[string]string{"sundown/protect": value} })
		for _, toDelete := range []bool{true, false} {
			if _, err := w.client().Inspect(t.Context(), toDelete); protects {
				assert.ErrorContains(t, err, "is protected", value)
			} else {
				assert.NoError(t, err, value)
			}
		}
	}
}

func TestAnAnnotationThatIsSetAfterPreflightStopsTheDelete(t *testing.T) {
	bothGenerations(t, func(t *testing.T, w *world) {
		w.staging.Update(func(s *fakerancher.Spec) { s.Annotations = map[string]string{"sundown/protect": "true"} })
		assert.ErrorContains(t, w.delete(ignore), "is protected")
		assert.Empty(t, w.Writes())
	})
}
