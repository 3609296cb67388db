package scale

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
)

// fewPods fills every sample that a node's activities return, so that more would add only time.
const fewPods = 3

func TestTheLargestClusterBlocksResumesAndGoesWithinTemporalsLimits(t *testing.T) {
	cluster := simulated.New(t, facts.MaxNodes, fewPods)
	stuck := cluster.Hosts[777]
	stuck.Stuck.Store(true)
	shell := patientShell(t, cluster)

	blocked := shell.Run("destroy", "--yes", "--json").Exits(4)
	assert.Equal(t, []string{stuck.Name + " docker-read-only"}, blocked.Problems())
	assert.Len(t, stuck.Containers(), fewPods+2)
	simulated.RequireGone(t, cluster.Hosts[:777])
	assert.Regexp(t, stuck.Name+` .*✗`, shell.Run("status", simulated.Name).Exits(0).Stdout)

	stuck.Stuck.Store(false)
	report := shell.Run("destroy", "--yes", "--json").Exits(0).Report()
	simulated.RequireGone(t, cluster.Hosts)
	require.Len(t, report.Nodes, facts.MaxNodes)
	for _, n := range report.Nodes {
		require.Equal(t, fewPods+1, n.RemovedTotal, n.Name)
	}

	used := storedUsage(t, shell)
	used.requireWithinLimits(t)
	assert.Greater(t, used.histories, 1)
}

func TestOneNodeMoreIsRefusedBeforeAnyHostIsContacted(t *testing.T) {
	cluster := simulated.New(t, facts.MaxNodes+1, 1)
	shell := operator.NewShell(t, cluster.Dir)
	for _, command := range [][]string{{"destroy"}, {"remove-node", cluster.Hosts[0].Name}} {
		refused := shell.Run(append(command, "--yes", "--json")...).Exits(3)
		assert.Equal(t, []string{"too-large"}, refused.Problems())
		assert.Contains(t, refused.Report().Problems[0].Message, "1001 nodes")
	}
	for _, h := range cluster.Hosts {
		require.Zero(t, h.Logins.Load())
		require.Len(t, h.Pods(), 1)
	}
}
