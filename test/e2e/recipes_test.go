package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
)

const recipes = "../../docs/recipes.md"

func TestRecipeForLeftoverContainers(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	hosts[0].InstallRKE(lab.RKE{Agent: true})
	hosts[0].LeftoverPod("web")
	hosts[1].LeftoverPod("web")
	hosts[1].Bystander()
	before := hosts[0].Containers()
	r := sh.Read(l, recipes, "The cluster is gone, but its containers still run",
		"192.0.2.11", hosts[0].Address, "192.0.2.12", hosts[1].Address)

	r.Run().Exits(0)
	assert.Equal(t, before, hosts[0].Containers())
	r.RunAndApprove("2").Exits(0)
	assert.Empty(t, hosts[0].Containers())
	assert.Equal(t, []string{"etcd"}, hosts[1].Containers())
}

func TestRecipeForKeepingTheMachines(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{})
	before := w.Machines.State()
	r := w.ReadBeside(w.Cluster, recipes, "Destroying the cluster takes its VMs along", "rancher2_cluster.staging", "terraform_data.cluster")

	r.SaveSpec()
	r.RunAndApprove("staging").Exits(0)
	assert.False(t, w.Rancher.Cluster.Exists())
	assert.Equal(t, without(before, "terraform_data.cluster"), w.Machines.State())
	w.assertPurged()
}

func TestRecipeForADestroyProvisioner(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: machineBlocks(1, 2)}})
	leaving, before := w.Hosts[1], w.Machines.State()
	leaving.WriteFile("/usr/bin/consul", []byte("#!/bin/sh\necho \"$@\" >>/tmp/consul; echo no agent answers; exit 1\n"), 0o755)
	r := w.ReadBeside(w.Cluster, recipes, "A destroy provisioner does not run, or cannot be skipped")

	r.SaveSpec()
	w.Machines.Configure(machineBlocks(1))
	assert.Contains(t, r.RunAndApprove("staging").Exits(4).Stderr, "no agent answers")
	assert.Contains(t, leaving.Containers(), "kubelet")
	assert.Equal(t, before, w.Machines.State())

	r.Run().Exits(0)
	assert.Equal(t, "leave", leaving.Run("cat /tmp/consul"))
	w.assertPurged(leaving)
	assert.Equal(t, []string{"node1"}, w.Kubernetes.Nodes())
	assert.Equal(t, without(before, "terraform_data.node2"), w.Machines.State())
}

func TestRecipeForANodeThatDeniesDocker(t *testing.T) {
	l, hosts, sh := newHosts(t, 2)
	m := newFolder(t, l, hosts, rkeOnNewMachines("rke nodocker"))
	m.Run("apply", "-auto-approve", "-target=terraform_data.vm")
	r := sh.Read(l, recipes, "An apply carries on although one node cannot use Docker")
	sh.Home = m.Dir
	sh.Vars = append(sh.Vars, "PATH="+filepath.Dir(m.Binary)+":"+os.Getenv("PATH"), "CHECKPOINT_DISABLE=1")
	line := r.Next("sh")

	assert.Contains(t, r.Start(line).Wait().Exits(3).Stderr, "usermod -aG docker nodocker")
	require.NotContains(t, m.Addresses(), "rke_cluster.staging")

	hosts[1].Run("usermod -aG docker nodocker")
	again := r.Start(line)
	again.Await("Enter a value")
	again.TypeLine("yes")
	again.Wait().Exits(0)
	assert.Contains(t, m.Addresses(), "rke_cluster.staging")
}

func TestRecipeForOnePortOfMany(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{MachinesOptions: lab.MachinesOptions{Config: portsMachinesAndRecords}})
	r := w.ReadBeside(w.Cluster, recipes, "Destroying one port destroys every VM",
		"openstack_networking_port_v2.node", "terraform_data.port", "worker-2", "node2")
	up := func() []bool { return []bool{w.Hosts[0].Up(), w.Hosts[1].Up(), w.Hosts[2].Up()} }

	left := without(w.Machines.State(), ownResources("[2]")...)
	r.SaveSpec()
	r.RunAndApprove("staging").Exits(0)
	assert.Equal(t, left, w.Machines.State())
	assert.Equal(t, []bool{true, true, false}, up())

	r.SaveSpec()
	r.RunAndApprove("staging").Exits(0)
	assert.Equal(t, without(left, ownResources("[1]")...), w.Machines.State())
	assert.Equal(t, []bool{true, false, false}, up())
	assert.NotContains(t, w.Kubernetes.Nodes(), "node2")
}
