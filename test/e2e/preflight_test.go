package e2e_test

import (
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestOneBadNodeOfFourStopsEverything(t *testing.T) {
	w := newWorld(t, 4, lab.ClusterOptions{})
	w.Kubernetes.Deployment("shop", "web", w.Hosts[1])
	before := w.look()

	w.EditSpec(func(s *spec.Spec) { s.Nodes[2].SSH.User = "nodocker" })
	refused := w.Run("destroy", "--yes", "--json").Exits(3)
	require.Equal(t, []string{"node3 docker-denied"}, refused.Problems())
	assert.Contains(t, refused.Stderr, "not in the group docker")
	assert.Contains(t, refused.Stderr, "usermod -aG docker nodocker")
	assert.Equal(t, 1, w.Hosts[2].Logins(), "a refusal is not retried")

	w.Hosts[0].ConfigureSSHD("AllowStreamLocalForwarding no")
	w.Hosts[1].StopSSHD()
	assert.Equal(t, []string{"node1 ssh-forwarding", "node2 ssh-refused", "node3 docker-denied"},
		w.Run("destroy", "--yes", "--json").Exits(3).Problems())

	assert.Equal(t, before, w.look())
	assert.Empty(t, w.Rancher.Writes())
}

func TestPreflightRefusesWhatWasNotMeant(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	other := w.Lab.Kubernetes(w.Lab.Hosts(1), lab.KubernetesOptions{})
	stranger := other.Hosts[0]
	before, strangerBefore, right := w.look(), stranger.Containers(), w.Spec

	refusal := func(edit func(*spec.Spec), flags ...string) operator.Result {
		t.Helper()
		w.EditSpec(func(s *spec.Spec) {
			rancher, terraform := *right.Rancher, *right.Terraform
			*s = right
			s.Rancher, s.Terraform = &rancher, &terraform
			edit(s)
		})
		return w.Run(append([]string{"destroy", "--yes", "--json"}, flags...)...).Exits(3)
	}

	// Terraform would take the machines along with the cluster resource that they depend on.
	overreach := refusal(func(s *spec.Spec) { s.Terraform.Targets = []string{"terraform_data.cluster"} })
	assert.Equal(t, []string{"terraform-overreach"}, overreach.Problems())
	assert.Contains(t, overreach.Stderr, "module.nodes.terraform_data.vm[0]")
	assert.Contains(t, overreach.Stderr, "module.nodes.terraform_data.vm[1]")

	mistyped := refusal(func(s *spec.Spec) { s.Nodes = []spec.Node{s.Nodes[0], {Address: stranger.Address}} })
	assert.ElementsMatch(t, []string{"node2 node-left-out", stranger.Address + " wrong-cluster"}, mistyped.Problems())

	assert.Equal(t, []string{stranger.Address + " cluster-live"}, w.Run(purgeArgs(w.Lab, other.Hosts, "--yes")...).Exits(3).Problems())
	w.Run(purgeArgs(w.Lab, other.Hosts, "--live", "--dry-run")...).Exits(0)

	assert.Contains(t, refusal(func(s *spec.Spec) { s.Kubernetes = &spec.Kubernetes{Kubeconfig: other.Kubeconfig} }).Problems(), "mixed-clusters")
	assert.Equal(t, []string{"not-found"}, refusal(func(s *spec.Spec) { s.Rancher.Cluster = "stagign" }).Problems())
	assert.Contains(t, refusal(func(s *spec.Spec) { s.Rancher.Cluster = "local" }).Problems(), "rancher-server")
	assert.Equal(t, []string{"protected"}, refusal(func(s *spec.Spec) { s.Protect = true }).Problems())
	assert.Equal(t, []string{"identity-changed"}, refusal(func(*spec.Spec) {}, "--expect", "another-uid").Problems())
	assert.Equal(t, []string{"node-unknown"}, refusal(func(*spec.Spec) {}, "--dead", "node9").Problems())
	w.Rancher.SetFaults(fakerancher.Faults{NoRemoveLink: true})
	assert.Equal(t, []string{"rancher-denied"}, refusal(func(*spec.Spec) {}).Problems())

	assert.Equal(t, before, w.look())
	assert.Equal(t, strangerBefore, stranger.Containers())
	assert.Empty(t, other.Cordoned())
}

func TestBadInputContactsNothing(t *testing.T) {
	t.Parallel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	sh := operator.NewShell(t, t.TempDir(), "RANCHER_TOKEN_KEY=token-abcde:secret")
	good := "name: staging\nrancher:\n  url: https://" + listener.Addr().String() + "\n"
	sh.Write("good.yaml", good)
	sh.Write("sundown.yaml", good+"ssh:\n  keyfiel: id_rsa\n")

	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"destroy", "--yes"}, "sundown.yaml:5: unknown key ssh.keyfiel\n  fix: did you mean keyFile?"},
		{[]string{"plan", "-f", "missing.yaml"}, "no spec at missing.yaml"},
		{[]string{"destroy", "-f", "good.yaml", "--yes", "--skip", "preflight"}, "one of: sundown.rescue, balancers, sundown.karpenter, drain, reclaim, sundown.new-nodes, delete, purge, destroy"},
		{[]string{"destroy", "-f", "good.yaml", "--yes", "--skip", "purge:"}, "names no node"},
		{[]string{"destroy", "-f", "good.yaml", "--force"}, "unknown flag"},
		{[]string{"destroy", "-f", "good.yaml", "--yes", "production"}, "production"},
		{[]string{"purge", "--yes", "rke@" + listener.Addr().String(), "host:port"}, "is not [USER@]HOST[:PORT]"},
		{[]string{"status", "../staging"}, "not a valid name"},
		{[]string{"cancel", "staging"}, "staging has no run"},
		{[]string{"destry"}, "destroy"},
	} {
		assert.Contains(t, sh.Run(c.args...).Exits(2).Stderr, c.want)
	}
	assert.NoDirExists(t, filepath.Join(sh.Home, "home"))
	// The kernel would have queued a connection, so there is nothing to wait for.
	require.NoError(t, listener.SetDeadline(time.Now().Add(50*time.Millisecond)))
	_, err = listener.Accept()
	assert.Error(t, err, "something connected")
}
