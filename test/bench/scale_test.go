package bench

import (
	"maps"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
)

// tearDownSimulated is the contest with the program in bare/. Each turn has a new cluster, and must ask of it what the first did.
func tearDownSimulated(t *testing.T, nodes int) contest {
	bare := filepath.Join(t.TempDir(), "bare")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", bare, "./bare").CombinedOutput()
	require.NoError(t, err, "%s", output)

	var first map[simulated.RequestKind]int
	tearDown := func(t *testing.T, cmd *exec.Cmd) usage {
		cluster := simulated.New(t, nodes, simulated.MaxPods)
		used := timed(operator.NewShell(t, cluster.Dir), cmd)
		simulated.RequireGone(t, cluster.Hosts)
		if first == nil {
			first = cluster.Requests()
			t.Log(first)
		}
		assertSameRequests(t, first, cluster.Requests(), nodes)
		return used
	}
	return contest{
		sundown: func(t *testing.T) usage { return tearDown(t, sundown(t, "destroy", "--yes")) },
		rival:   func(t *testing.T) usage { return tearDown(t, exec.Command(bare)) },
	}
}

// variable are the requests whose number depends on timing: how often a drain looks again, and which connections are kept.
var variable = []simulated.RequestKind{"Kubernetes GET /api/v1/pods", "Docker HEAD /_ping", "SSH login", "SSH session"}

func assertSameRequests(t *testing.T, want, got map[simulated.RequestKind]int, nodes int) {
	want, got = maps.Clone(want), maps.Clone(got)
	for _, kind := range variable {
		assert.InDelta(t, want[kind], got[kind], float64(2*nodes), kind)
		delete(want, kind)
		delete(got, kind)
	}
	assert.Equal(t, want, got)
}

func TestTheBareClientLinksNoTemporal(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "./bare").Output()
	require.NoError(t, err)
	assert.Contains(t, string(packages), "k8s.io/client-go")
	assert.NotContains(t, string(packages), "go.temporal.io")
}
