package guests_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/guest"
	"github.com/sundown/sundown/test/lab/operator"
)

const (
	hostPort = 8080
	nodePort = 30080
	// notes is a folder of the operator's, in which a pod writes.
	notes = "/srv/notes"
)

// A node is a guest, and an operator who can reach it.
type node struct {
	*guest.Guest
	t     testing.TB
	lab   *lab.Lab
	shell *operator.Shell
	began time.Time
	// before is the guest as its operator set it up.
	before guest.Record
}

func newNode(t testing.TB, start func(*lab.Lab, string) *guest.Guest) *node {
	l := lab.New(t)
	shell := operator.NewShell(t, l.Dir)
	shell.Patience = guest.Patience
	return &node{Guest: start(l, "node1"), t: t, lab: l, shell: shell, began: time.Now()}
}

// reached says in the log where a test's minutes go.
func (n *node) reached(stage string) {
	n.t.Helper()
	n.t.Logf("%4.0f s  %s", time.Since(n.began).Seconds(), stage)
}

// bystanders are the operator's own, in the places where a cluster also puts things.
// The first rule loads connection tracking, whose settings are then in the first record too.
const bystanders = `
iptables-restore --noflush <<END
*filter
-A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
-A INPUT -p tcp --dport 22 -m comment --comment "kubernetes admins" -j ACCEPT
COMMIT
*nat
-A POSTROUTING -s 203.0.113.0/24 -j MASQUERADE
COMMIT
END
nft 'add table ip office; add chain ip office printers'
ip -batch - <<END
netns add vpn
link add office0 type bridge
address add 192.0.2.7/32 dev eth0
route add blackhole 203.0.113.0/24
END
systemd-run --quiet --unit backup --slice pods.slice sleep infinity
mkdir -p ` + notes + ` /srv/runner/bin
echo mine | tee /etc/kubernetes/runbook.txt /opt/cni/bin/my-plugin
cp /usr/bin/busybox /srv/runner/bin/sleep
ctr --namespace builds run --detach --null-io --rootfs /srv/runner runner /bin/sleep 2147483647`

// furnish gives the guest its bystanders, and records it.
func (n *node) furnish() {
	n.t.Helper()
	// Any host in use has these already: sudo's note of a user's first use, and the folder of trusted certificates.
	n.Run("sudo --user admin sudo true; mkdir -p /etc/ssl/certs")
	n.reached("booted")
	n.Run(bystanders)
	n.before = n.Record()
	n.reached("recorded")
}

// runWorkload starts pods with a host port, a subPath mount, a node port and a trap for SIGTERM.
func (n *node) runWorkload(c *guest.Cluster) {
	n.t.Helper()
	n.reached("joined")
	tidy := guest.Pod("tidy", "trap 'echo terminated >/notes/signal; exit' TERM; echo running >/notes/signal")
	mount(tidy, "/notes", corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: notes}})
	c.Run(n.Guest, guest.WebPod("web", hostPort), tidy)
	c.AwaitPage(n.Guest, hostPort, "web")
	c.Expose(n.Guest, "web", nodePort)
	n.Run("until grep -qs running " + notes + "/signal; do sleep 1; done; grep -q volume-subpaths /proc/mounts")
	n.reached("the pods run")
}

func mount(pod *corev1.Pod, path string, source corev1.VolumeSource) {
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: path}}
}

func (n *node) purge(user string) operator.Result {
	n.t.Helper()
	result := n.shell.Run("purge", "--json", "--yes", "--live", "--scope", "host",
		"--identity", n.lab.KeyFile, "--known-hosts", n.lab.KnownHosts, user+"@"+n.Address)
	n.reached("the purge ended")
	return result
}

// assertClean checks a guest that ran the workload, and returns it as it now is.
func (n *node) assertClean(report spec.Report) guest.Record {
	n.t.Helper()
	assert.Equal(n.t, "terminated", n.Run("cat "+notes+"/signal; rm "+notes+"/signal"), "what the pod last noted")
	after := n.Record()
	require.Len(n.t, report.Nodes, 1)
	assertDifferenceIsKept(n.t, n.before, after, report.Nodes[0])
	n.reached("compared")
	return after
}

// assertJoinsAnother shows that the guest needs no repair and no reboot.
func (n *node) assertJoinsAnother(c *guest.Cluster) {
	n.t.Helper()
	c.Join(n.Guest)
	c.Run(n.Guest, guest.WebPod("next", hostPort))
	c.AwaitPage(n.Guest, hostPort, "next")
	n.reached("it serves another cluster")
}
