package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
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

	assert.Contains(t, sh.Run("destroy").Exits(2).Stderr, "--yes")
	assert.Zero(t, h.Logins())

	declined := sh.StartOnTerminal("destroy")
	declined.Await(prompt)
	declined.TypeLine("yes")
	declined.Await(`"yes" is not the cluster's name`)
	declined.TypeLine("no")
	declined.Wait().Exits(5)

	protected := sh.StartOnTerminal("destroy")
	protected.Await(prompt)
	writeSpec(l, spec.Spec{Nodes: []spec.Node{node}, Protect: true})
	protected.TypeLine(lab.ClusterName)
	assert.Contains(t, protected.Wait().Exits(3).Stderr, "is protected")

	writeNodes(l, node)
	killed := sh.StartOnTerminal("destroy")
	killed.Await(prompt)
	killed.Kill()
	assert.Equal(t, spec.StatusWaiting, sh.Run("status", "--json").Exits(0).Report().Status)
	assert.Equal(t, before, h.Containers())

	// The same command asks again, and notices an approval from elsewhere.
	resumed := sh.StartOnTerminal("destroy")
	resumed.Await(prompt)
	sh.Run("approve", lab.ClusterName, "--yes").Exits(0)
	resumed.Wait().Exits(0)
	assert.Equal(t, []string{"etcd"}, h.Containers())
	sh.Run("approve", lab.ClusterName, "--yes").Exits(3)
}

func TestAPlanThatGrewWaitsForAnotherApproval(t *testing.T) {
	w := newWorld(t, 1, lab.ClusterOptions{})
	w.Rancher.SetFaults(fakerancher.Faults{HoldDelete: true})
	run := w.Start("destroy", "--yes", "--json")
	run.Until("the delete", func() bool { return w.Rancher.Cluster.Deletes() > 0 })

	const late = "module.nodes.terraform_data.late"
	require.NoError(t, os.WriteFile(filepath.Join(w.Machines.Dir, "nodes", "late.tf"), []byte(`resource "terraform_data" "late" {}`), 0o600))
	w.Machines.Run("apply", "-auto-approve")
	w.Rancher.SetFaults(fakerancher.Faults{})

	waiting := run.Wait().Exits(4).Report()
	require.Equal(t, spec.StatusWaiting, waiting.Status)
	assert.True(t, strings.HasSuffix(waiting.Problems[0].Message, ": Terraform's configuration, in which code, a variable or a file has changed, delete "+late), waiting.Problems[0].Message)
	w.Run("destroy", "--yes").Exits(4)
	assert.True(t, w.Hosts[0].Up())
	assert.Contains(t, w.Machines.Addresses(), late)

	w.Run("approve", lab.ClusterName, "--yes").Exits(0)
	w.assertGone()
}
