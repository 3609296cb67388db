package e2e_test

import (
	"testing"

	"github.com/docker/docker/api/types/volume"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

const snapshots = "/opt/rke/etcd-snapshots"

func itemNames(items []spec.Item) []string {
	return lists.Map(items, func(it spec.Item) string { return it.Name })
}

// localVolume binds the claim default/name to the volume pv-name, a folder on the host.
func (w *world) localVolume(name string, h *lab.Host) {
	folder := "/opt/local-path-provisioner/" + name
	h.Run("mkdir -p " + folder + " && echo rows >" + folder + "/table")
	w.Kubernetes.Volume("default", name, func(v *corev1.PersistentVolume) {
		v.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}}
		v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{h.Name}}},
		}}}}
	})
}

func (w *world) dockerVolume(name string, h *lab.Host) {
	created, err := h.Docker().VolumeCreate(w.T.Context(), volume.CreateOptions{Name: name})
	require.NoError(w.T, err)
	h.Run("echo rows >" + created.Mountpoint + "/table")
}

func TestDataOnAMachineThatGoesIsLostAndTheRestIsKept(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true})
	goes, stays := w.Hosts[0], w.Hosts[1]
	w.EditSpec(func(s *spec.Spec) { s.Terraform.Targets = []string{"module.nodes.terraform_data.vm[0]"} })
	goes.Run("mkdir -p " + snapshots + " && echo data >" + snapshots + "/nightly.zip")
	w.dockerVolume("archive", goes)
	w.localVolume("orders", goes)
	w.localVolume("users", stays)

	shown := w.Run("plan").Exits(0).Stdout
	assert.Regexp(t, `(?s)DATA THAT WILL BE LOST.*pv-orders.*default/orders.*etcd-snapshots \(.*archive \(5 B\)`, shown)
	assert.Contains(t, shown, "node2: it is not among terraform.targets")
	assert.Zero(t, w.Run("plan", "--skip", "destroy", "--json").Exits(0).Report().Nodes[0].LostTotal)

	run := w.Run("destroy", "--yes", "--json").Exits(0)
	done := run.Report()
	assert.False(t, goes.Up())
	assert.Empty(t, done.Nodes[0].Kept)
	assert.Equal(t, []string{"pv-orders", "/opt/local-path-provisioner", snapshots, "archive"}, itemNames(done.Nodes[0].Lost))
	assert.Empty(t, done.Nodes[1].Lost)
	assert.Subset(t, itemNames(done.Nodes[1].Kept), []string{"/opt/local-path-provisioner", "etcd", lab.BystanderVolume})
	require.Len(t, done.Outside.Volumes.Kept, 1)
	assert.Equal(t, "pv-users", done.Outside.Volumes.Kept[0].Name)
	assert.Contains(t, stays.Run("cat /opt/local-path-provisioner/users/table"), "rows")
	w.assertPurged(stays)
}

func TestANodeTakesABoundLocalVolumeAlongOnlyIfThatIsNamed(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true})
	leaver := w.Hosts[1]
	w.localVolume("orders", leaver)
	w.localVolume("users", w.Hosts[0])
	w.Kubernetes.Volume("default", "cloud")
	before := w.look()

	refused := w.Run("remove-node", "node2", "--yes", "--json", "--lose", "default/order").Exits(3)
	require.Equal(t, []string{"not-found", "node2 data-loss"}, refused.Problems())
	assert.Contains(t, refused.Report().Problems[0].Fix, "the nearest name is default/orders")
	assert.Regexp(t, `destroyed with the machine: pv-orders \(claim default/orders\)$`, refused.Report().Problems[1].Message)
	refused = w.Run("remove-node", "node2", "--yes", "--json", "--skip", "drain", "--skip", "delete", "--skip", "destroy").Exits(3)
	assert.Contains(t, refused.Report().Problems[0].Message, "the files would stay on the host")
	assert.Equal(t, before, w.look())

	evicted, release := w.stickyPod(leaver)
	run := w.Start("remove-node", "node2", "--yes", "--json", "--lose", "default/orders")
	run.Until("the drain", evicted)
	w.localVolume("late", leaver)
	release()
	assert.Equal(t, []string{"node2 data-loss"}, run.Wait().Exits(4).Problems())
	assert.Equal(t, []string{"node1", "node2"}, w.Kubernetes.Nodes())
	assert.Contains(t, leaver.Run("cat /opt/local-path-provisioner/late/table"), "rows")

	command := []string{"remove-node", "node2", "--yes", "--json", "--lose", "default/orders", "--lose", "pv-late"}
	assert.Subset(t, itemNames(w.Run(command...).Exits(0).Report().Nodes[0].Lost), []string{"pv-orders", "pv-late"})
	assert.False(t, leaver.Up())
	assert.Contains(t, w.Hosts[0].Run("cat /opt/local-path-provisioner/users/table"), "rows")
	w.Run(command...).Exits(0)
}

func TestRanchersCleanUpTakesOnlyWhatIsNamedFromAHostThatStays(t *testing.T) {
	w := newWorld(t, 3, lab.ClusterOptions{NoMachines: true})
	leaver, last := w.Hosts[1], w.Hosts[2]
	w.Rancher.CleansUp(leaver, last)
	w.dockerVolume("archive", leaver)
	last.Start(lab.Container{Name: "backup", CreatedOnly: true, Binds: []string{"backups:/data"}})
	last.Run("mkdir -p " + snapshots + " && echo data >" + snapshots + "/nightly.zip")
	before := w.look()

	refused := w.Run("destroy", "--yes", "--json").Exits(3)
	require.Equal(t, []string{"node2 data-loss", "node3 data-loss"}, refused.Problems())
	assert.Regexp(t, `: container backup, volume backups$`, refused.Report().Problems[1].Message)
	assert.Equal(t, []string{"node2 data-loss"}, w.Run("remove-node", "node2", "--yes", "--json").Exits(3).Problems())
	assert.Equal(t, before, w.look())

	w.Rancher.SetCleanUp(false)
	assert.Contains(t, itemNames(w.Run("remove-node", "node2", "--yes", "--json").Exits(0).Report().Nodes[0].Kept), "archive")
	w.Rancher.SetCleanUp(true)
	w.EditSpec(func(s *spec.Spec) { s.Nodes = []spec.Node{s.Nodes[0], s.Nodes[2]} })

	command := []string{"destroy", "--yes", "--json", "--lose", "backup", "--lose", "backups"}
	evicted, release := w.stickyPod(last)
	run := w.Start(command...)
	run.Until("the drain", evicted)
	w.dockerVolume("late", last)
	release()
	assert.Equal(t, []string{"node3 data-loss"}, run.Wait().Exits(4).Problems())
	assert.Zero(t, w.Rancher.Cluster.Deletes())
	assert.Subset(t, last.Volumes(), []string{"backups", "late"})

	command = append(command, "--lose", "late")
	done := w.Run(command...).Exits(0).Report().Nodes[1]
	assert.ElementsMatch(t, []string{snapshots, "backup", "backups", "late"}, itemNames(done.Lost))
	assert.Subset(t, itemNames(done.Kept), []string{"etcd", lab.BystanderVolume})
	assert.Empty(t, last.Run("ls -d "+snapshots+" 2>/dev/null || true"))
	w.assertPurged(last)
	assert.Contains(t, leaver.Volumes(), "archive")
	w.Run(command...).Exits(0)
}
