package kube

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestTheLargestClusterIsReadInPagesAndItsFactsAreSmall(t *testing.T) {
	cluster := newLargeCluster(t)
	var found facts.Kubernetes
	var membersErr, podsErr error
	found.Members, membersErr = cluster.client().members(t.Context())
	found.Pods, found.Notes, podsErr = cluster.client().previewDrain(t.Context(), nil)
	require.NoError(t, errors.Join(membersErr, podsErr))
	assert.Len(t, found.Members, largest)
	assert.Equal(t, largest*podsEach, found.Pods[0].Total)
	assert.Equal(t, 500, cluster.longestPage)

	payload, err := json.Marshal(found)
	require.NoError(t, err)
	t.Log(len(payload)/largest, "bytes a node")
	assert.Less(t, len(payload), 400*largest)
}

func TestManyLeavingNodesCostOneListOfPods(t *testing.T) {
	cluster := newLargeCluster(t)
	pods, _, err := cluster.client().previewDrain(t.Context(), names(largeMembers(100)))
	require.NoError(t, err)
	assert.Equal(t, 100*podsEach, pods[0].Total)
	assert.Equal(t, 1, cluster.freshLists["pods"])
}

func TestTheLargestClusterIsCordonedWithNoRateLimit(t *testing.T) {
	cluster := newLargeCluster(t)
	cluster.latency = 5 * time.Millisecond
	c := cluster.client()
	require.Nil(t, c.api.CoreV1().RESTClient().GetRateLimiter())
	require.NoError(t, c.Cordon(t.Context(), "cluster", largeMembers(largest)))
	assert.Len(t, cluster.cordoned, largest)
	assert.LessOrEqual(t, cluster.mostInFlight, maxInFlight)
}

func TestACordonGivesUpOnAServerThatIsOutOfReach(t *testing.T) {
	var requests atomic.Int32
	c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	})
	err := inParallel(t.Context(), c.inFlight, largeMembers(largest), func(m facts.Member) error { _, err := c.node(t.Context(), m); return err })
	requireCode(t, err, spec.CodeKubernetesUnreachable)
	assert.LessOrEqual(t, requests.Load(), int32(2*maxInFlight))
}

func TestManyDrainsAtOnceDoNotFloodTheServer(t *testing.T) {
	const drains = 50
	cluster := newLargeCluster(t)
	cluster.latency = 5 * time.Millisecond
	members := largeMembers(drains)
	require.NoError(t, cluster.client().Cordon(t.Context(), "cluster", members))
	var group errgroup.Group
	for _, member := range members {
		c := cluster.client()
		group.Go(func() error {
			_, err := c.Drain(t.Context(), "cluster", member, DrainOptions{Timeout: time.Hour}, ignore)
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.Len(t, cluster.evictions, drains*podsEach)
	assert.Equal(t, 1, slices.Max(slices.Collect(maps.Values(cluster.evictions))), "a cache that is behind has no pod evicted twice")
	assert.LessOrEqual(t, cluster.mostInFlight, maxInFlight)
	assert.Less(t, cluster.freshLists["pods"], linger*drains, "the looks in between are at the cache")
	assert.Equal(t, podsEach, cluster.longestPage)
}

func TestAWaitForVolumesDoesNotKeepListingTheWholeCluster(t *testing.T) {
	cluster := newLargeCluster(t)
	l := LeavingNode{Client: cluster.client(), ClusterUID: "cluster", Node: largeMembers(1)[0], Timeout: time.Hour, Progress: ignore}
	detail, err := l.AwaitDetached(t.Context())
	require.NoError(t, err)
	assert.Contains(t, detail, "waited for 0")
	assert.Less(t, cluster.listed, 2*largest+linger, "the first and the last look")
}

func TestMoreVolumesThanAnApprovalHoldsAreRefused(t *testing.T) {
	found, err := newLargeCluster(t).client().InspectOutside(t.Context(), ToRemove{Volumes: true})
	assert.ErrorContains(t, err, "10001 volumes would be deleted")
	assert.Empty(t, found.VolumeUIDs)
}
