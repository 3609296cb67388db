package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/fakerancher"
	"github.com/sundown/sundown/spec"
)

const prompt = "type the cluster's name"

func TestNothingGoesWithoutApproval(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	h.LeftoverPod("web")
	h.Bystander()
	before := h.Containers()
	node := spec.Node{Address: h.Address}
	writeNodes(l, node)

	assert.Contains(t, sh.run("destroy").exits(2).stderr, "--yes")
	assert.Zero(t, h.Logins())

	declined := sh.startOnTerminal("destroy")
	declined.await(prompt)
	declined.typeLine("yes")
	declined.wait().exits(5)

	protected := sh.startOnTerminal("destroy")
	protected.await(prompt)
	writeSpec(l, spec.Spec{Nodes: []spec.Node{node}, Protect: true})
	protected.typeLine(lab.ClusterName)
	assert.Contains(t, protected.wait().exits(3).stderr, "is protected")

	writeNodes(l, node)
	killed := sh.startOnTerminal("destroy")
	killed.await(prompt)
	killed.kill()
	assert.Equal(t, spec.StatusWaiting, sh.run("status", "--json").exits(0).report().Status)
	assert.Equal(t, before, h.Containers())

	// The same command asks again, and notices an approval from elsewhere.
	resumed := sh.startOnTerminal("destroy")
	resumed.await(prompt)
	sh.run("approve", lab.ClusterName, "--yes").exits(0)
	resumed.wait().exits(0)
	assert.Equal(t, []string{"etcd"}, h.Containers())
	sh.run("approve", lab.ClusterName, "--yes").exits(3)
}

func TestAPlanThatGrewWaitsForAnotherApproval(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{})
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	run := w.start("destroy", "--yes", "--json")
	run.until("the delete", func() bool { return w.Rancher.Cluster.Deletes() > 0 })

	const late = "module.nodes.terraform_data.late"
	require.NoError(t, os.WriteFile(filepath.Join(w.Machines.Dir, "nodes", "late.tf"), []byte(`resource "terraform_data" "late" {}`), 0o600))
	w.Machines.Run("apply", "-auto-approve")
	w.Rancher.SetFaults(fakerancher.Faults{})

	waiting := run.wait().exits(4).report()
	require.Equal(t, spec.StatusWaiting, waiting.Status)
	assert.True(t, strings.HasSuffix(waiting.Problems[0].Message, ": delete "+late), waiting.Problems[0].Message)
	w.run("destroy", "--yes").exits(4)
	assert.True(t, w.Hosts[0].Up())
	assert.Contains(t, w.Machines.Addresses(), late)

	w.run("approve", lab.ClusterName, "--yes").exits(0)
	w.assertGone()
}
