package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// A network that cannot be destroyed while the load balancer's file exists.
const networkTF = `resource "terraform_data" "network" {
  provisioner "local-exec" {
    when    = destroy
    command = "test ! -e %s"
  }
}
`

func TestLoadBalancersAreReleasedBeforeTheDrainAndVolumesAreKept(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{})
	balancer := w.WriteFile("balancer", "")
	require.NoError(t, os.WriteFile(filepath.Join(w.Machines.Dir, "network.tf"), fmt.Appendf(nil, networkTF, balancer), 0o600))
	w.Machines.Run("apply", "-auto-approve")
	w.EditSpec(func(s *spec.Spec) { s.Terraform.Targets = append(s.Terraform.Targets, "terraform_data.network") })
	w.drainTimeout(time.Second)
	w.Kubernetes.Pod("cloud", "controller", w.Hosts[0])
	w.Kubernetes.Balancer("shop", "web", "203.0.113.7")
	w.Kubernetes.Volume("shop", "db")

	planned := w.Run("plan").Exits(0).Stdout
	assert.Regexp(t, `Release 1 load balancer\s+shop/web 203.0.113.7\s+Cordon`, planned)
	assert.Contains(t, planned, "pv-db 8Gi, disk.example.com vol-db, claim shop/db: drain.deleteVolumes is not set")

	assert.Equal(t, []string{"not-released"}, w.Run("destroy", "--yes", "--json").Exits(4).Problems())
	assert.Empty(t, w.Kubernetes.Cordoned())
	assert.Equal(t, []string{"controller"}, w.Kubernetes.Pods("cloud"))

	w.EditSpec(func(s *spec.Spec) { s.Drain.DeleteVolumes = true })
	assert.Contains(t, w.Run("destroy", "--yes").Exits(3).Stderr, "drain.deleteVolumes is new")
	w.EditSpec(func(s *spec.Spec) { s.Drain.DeleteVolumes = false })

	require.NoError(t, os.Remove(balancer))
	require.True(t, w.Kubernetes.ReleaseBalancer("shop", "web"))
	outside := w.Run("destroy", "--yes", "--json").Exits(0).Report().Outside
	assert.Equal(t, []spec.External{{Name: "shop/web", Detail: "203.0.113.7"}}, outside.LoadBalancers.Removed)
	assert.Equal(t, 1, outside.Volumes.KeptTotal)
	assert.Equal(t, []string{"db"}, w.Kubernetes.Claims("shop"))
	w.assertGone()
}

func TestVolumesGoOnRequestAndWhatIsLeftIsReported(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{NoMachines: true})
	w.Kubernetes.Balancer("shop", "web", "203.0.113.7")
	w.Kubernetes.Volume("shop", "db")
	w.Kubernetes.Volume("shop", "ledger", func(v *corev1.PersistentVolume) {
		v.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	})
	w.Kubernetes.Pod("shop", "db", w.Hosts[0], lab.Mounting("db"))

	keeping := w.Run("plan", "--json").Exits(0).Report()
	w.EditSpec(func(s *spec.Spec) { s.Drain.DeleteVolumes = true })
	assert.NotEqual(t, keeping.Plan, w.Run("plan", "--json").Exits(0).Report().Plan, "an approval of the one does not cover the other")
	undrained := w.Run("plan", "--json", "--skip", "drain").Exits(0).Report().Outside
	assert.Zero(t, undrained.LoadBalancers.RemovedTotal+undrained.Volumes.RemovedTotal)

	run := w.Start("destroy", "--yes", "--skip", "balancers")
	run.Until("the claim's deletion", func() bool { return len(w.Kubernetes.Claims("shop")) == 1 })
	assert.Empty(t, w.Rancher.Writes(), "the provisioner needs its cluster")
	run.Until("the volume's deletion", func() bool { return w.Kubernetes.ReclaimVolume("shop", "db") })
	done := run.Wait().Exits(0).Stdout
	assert.Contains(t, done, "shop/web 203.0.113.7: skipped on request")
	assert.Contains(t, done, "claim shop/ledger: its reclaim policy is Retain")
	assert.Equal(t, []string{"ledger"}, w.Kubernetes.Claims("shop"))
	assert.False(t, w.Kubernetes.ReleaseBalancer("shop", "web"), "nobody deleted the Service")
	w.assertGone()
}
