// Package scale runs the built command against the largest cluster that it takes on, and for
// more retries than Temporal allows one history. The hosts and the API server are simulated.
package scale

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
)

// pods is the most that a kubelet takes by default.
const pods = 110

func TestMain(m *testing.M) { operator.Main(m) }

func patientShell(t testing.TB, cluster *simulated.Cluster) *operator.Shell {
	shell := operator.NewShell(t, cluster.Dir)
	shell.Patience *= 5
	return shell
}

func requireGone(t testing.TB, hosts []*simulated.Host) {
	for _, h := range hosts {
		require.Empty(t, h.Pods(), h.Name)
		require.Equal(t, []string{simulated.Bystander}, h.Containers(), h.Name)
	}
}
