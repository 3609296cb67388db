// Package scale runs the built command against the largest cluster that it takes on, and for
// more retries than Temporal allows one history. The hosts and the API server are simulated.
package scale

import (
	"testing"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
)

func TestMain(m *testing.M) { operator.Main(m) }

func patientShell(t testing.TB, cluster *simulated.Cluster) *operator.Shell {
	shell := operator.NewShell(t, cluster.Dir)
	shell.Patience *= 5
	return shell
}
