package e2e_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// The pod is admitted under the restricted profile, and never runs: nothing here can bind its volume.
func TestKubernetesAdmitsTheWorker(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoRancher: true, NoMachines: true})
	manifests, err := filepath.Abs("../../deploy/kubernetes.yaml")
	require.NoError(t, err)
	kubectl := func(args ...string) string {
		return w.Spawn(exec.Command(filepath.Join(tools.Need(t, tools.Kubernetes134), "kubectl"),
			slices.Concat([]string{"--kubeconfig", w.Kubernetes.Kubeconfig, "--warnings-as-errors"}, args)...)).Wait().Exits(0).Stdout
	}
	kubectl("apply", "--validate=strict", "-f", manifests)
	operator.Eventually(t, "the worker's pod", func() bool { return kubectl("get", "pods", "-n", "sundown", "-o", "name") != "" })
}
