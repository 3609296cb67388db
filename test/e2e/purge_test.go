package e2e_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestPurgeLeavesNothingOfTheClusterAndAllElse(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	server, worker := hosts[0], hosts[1]
	server.InstallRKE(lab.RKE{ControlPlane: true, Full: true})
	worker.InstallRKE(lab.RKE{Full: true})
	server.Leftovers()
	worker.Leftovers()
	worker.Bystander()
	before, images := worker.Containers(), [][]string{server.Images(), worker.Images()}

	planned := sh.Run(purgeArgs(l, hosts, "--dry-run")...).Exits(0).Report()
	assert.Equal(t, before, worker.Containers())
	assert.Equal(t, len(before)-1, planned.Nodes[1].RemovedTotal)

	logins := worker.Logins()
	done := sh.Run(purgeArgs(l, hosts, "--yes")...).Exits(0).Report()
	assert.Equal(t, logins+1, worker.Logins(), "one connection serves the whole run")
	assert.Contains(t, done.Nodes[1].Kept, spec.Item{Kind: spec.ItemContainer, Name: "etcd"})
	assert.Equal(t, []string{"etcd"}, worker.Running())

	server.RestartDocker()
	worker.RestartDocker()
	assert.Empty(t, server.Containers())
	assert.Empty(t, server.Volumes())
	assert.Equal(t, []string{"etcd"}, worker.Containers())
	assert.Equal(t, []string{lab.BystanderVolume}, worker.Volumes())
	assert.Equal(t, images, [][]string{server.Images(), worker.Images()})

	again := sh.Run(purgeArgs(l, hosts, "--yes")...).Exits(0).Report()
	assert.Equal(t, spec.StatusDone, again.Status)
	assert.Empty(t, again.Phases)
	assert.Equal(t, []string{"etcd"}, worker.Containers())
}

func TestPurgeRefusesTwoClustersAndTheRancherServer(t *testing.T) {
	l, hosts, sh := newHosts(t, 3)
	hosts[0].InstallRKE(lab.RKE{})
	hosts[1].InstallRKE(lab.RKE{CA: l.NewCA()})
	hosts[2].RancherServer()

	refused := sh.Run(purgeArgs(l, hosts, "--yes")...).Exits(3)
	assert.ElementsMatch(t, []string{hosts[1].Address + " mixed-clusters", hosts[2].Address + " rancher-server"}, refused.Problems())
	for _, h := range hosts {
		assert.NotEmpty(t, h.Running())
	}
}

func TestPurgeLogsInThroughTheAgentAndRecordsANewHostKey(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.LeftoverPod("web")
	h.Bystander()
	socket := filepath.Join(l.Dir, "agent")
	sh.Vars = append(sh.Vars, "SSH_AUTH_SOCK="+socket)
	sh.Spawn(exec.Command("ssh-agent", "-D", "-a", socket))
	operator.Eventually(t, "the agent", func() bool { return sh.Spawn(exec.Command("ssh-add", l.KeyFile)).Wait().Code == 0 })

	args := []string{"purge", "--json", "--yes", "rke@" + h.Address}
	assert.Equal(t, []string{h.Address + " host-key-unknown"}, sh.Run(args...).Exits(3).Problems())
	sh.Run(append(args, "--accept-new-host-keys")...).Exits(0)
	assert.Equal(t, []string{"etcd"}, h.Containers())
	sh.Run(args...).Exits(0)
}

func TestAnotherHostAtTheSameAddressIsNotPurged(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.InstallRKE(lab.RKE{})
	// With no key on record, only what preflight pinned can tell the two hosts apart.
	run := sh.StartOnTerminal("purge", "-i", l.KeyFile, "--known-hosts", "/dev/null", "--accept-new-host-keys", "rke@"+h.Address)
	run.Await("type the number of hosts")

	h.Replace()
	h.InstallRKE(lab.RKE{})
	run.TypeLine("1")
	assert.Contains(t, run.Wait().Exits(4).Stderr, "identity-changed")
	assert.Equal(t, []string{"kubelet", "nginx-proxy"}, h.Running())
}

func TestWhatComesBackAfterThePurgeIsPurgedAgain(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	quick, slow := hosts[0], hosts[1]
	quick.LeftoverPod("web")
	slow.LeftoverPod("web")
	quick.Bystander()
	held := newGate(t)
	writeNodes(l, spec.Node{Address: quick.Address}, spec.Node{Address: slow.Address, DockerSocket: slow.ProxyDocker(held.holding(lab.RemovesContainer))})

	run := sh.Start("destroy", "--yes")
	run.Await("purge " + quick.Address + ": done")
	quick.LeftoverPod("late")
	held.open()
	run.Wait().Exits(0)
	assert.Equal(t, []string{"etcd"}, quick.Containers())
	assert.Empty(t, slow.Containers())
}

func TestARetryRerunsOnlyTheFailedNodeAndHonoursTheSpecReadAgain(t *testing.T) {
	l, hosts, sh := newHosts(t, 4)
	var denied denial
	var nodes []spec.Node
	for _, h := range hosts[:3] {
		h.LeftoverPod("web")
		nodes = append(nodes, spec.Node{Address: h.Address})
	}
	fine, mended, spared, stranger := hosts[0], hosts[1], hosts[2], hosts[3]
	stranger.LeftoverPod("web")
	for i, h := range []*lab.Host{mended, spared} {
		nodes[i+1].DockerSocket = h.ProxyDocker(denied.of(lab.RemovesContainer))
	}
	writeNodes(l, nodes...)
	blocked := sh.Run("destroy", "--yes", "--json").Exits(4)
	require.Equal(t, []string{mended.Address + " docker-read-only", spared.Address + " docker-read-only"}, blocked.Problems())
	assert.Empty(t, fine.Containers())
	denied.lift()

	writeNodes(l, append(slices.Clone(nodes), spec.Node{Address: stranger.Address})...)
	assert.Equal(t, []string{"run-in-progress"}, sh.Run("destroy", "--yes", "--json").Exits(3).Problems())

	writeSpec(l, spec.Spec{Nodes: nodes, Protect: true})
	assert.Equal(t, []string{"protected"}, sh.Run("destroy", "--yes", "--json").Exits(4).Problems())
	assert.Len(t, mended.Containers(), 2)

	writeNodes(l, nodes[:2]...)
	done := sh.Run("destroy", "--yes", "--json").Exits(0).Report()
	assert.Empty(t, mended.Containers())
	assert.Len(t, spared.Containers(), 2)
	assert.Len(t, stranger.Containers(), 2)
	assert.Equal(t, stepOf(blocked.Report(), spec.StepPurge, fine.Address), stepOf(done, spec.StepPurge, fine.Address))
	assert.Equal(t, spec.OutcomeSkipped, stepOf(done, spec.StepPurge, spared.Address).Outcome)
}
