package bench

import (
	"fmt"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/guest"
)

const (
	hostPort, nodePort = 8080, 30080

	startBystander = `mkdir -p /srv/runner/bin
cp /usr/bin/busybox /srv/runner/bin/sleep
ctr --namespace builds run --detach --null-io --rootfs /srv/runner runner /bin/sleep 2147483647`
	countRunning = `ctr --namespace %s tasks list | grep -c RUNNING || true`
)

// cleanWorker is the contest on a real node. Each turn has a new guest, since kubeadm reset leaves
// links, firewall rules and the network's configuration, with which the next cluster's pods would not start.
func cleanWorker(_ *testing.T, pods int) contest {
	clean := func(t *testing.T, command func(address string) *exec.Cmd) usage {
		l := lab.New(t)
		g := startWorker(l, pods)
		running, err := strconv.Atoi(g.Run(fmt.Sprintf(countRunning, "k8s.io")))
		require.NoError(t, err)
		require.GreaterOrEqual(t, running, 2*pods, "a sandbox and a container for each pod")

		used := timed(sshShell(t, l), command(g.Address))

		assert.Equal(t, "0", g.Run(fmt.Sprintf(countRunning, "k8s.io")))
		assert.Equal(t, "1", g.Run(fmt.Sprintf(countRunning, "builds")))
		g.Run("if pgrep --exact kubelet; then exit 1; fi; test ! -e /etc/kubernetes/kubelet.conf")
		return used
	}
	return contest{
		sundown: func(t *testing.T) usage {
			return clean(t, func(address string) *exec.Cmd {
				return sundown(t, "purge", "--yes", "--live", "--scope", "host", "root@"+address)
			})
		},
		rival: func(t *testing.T) usage {
			return clean(t, func(address string) *exec.Cmd {
				return exec.Command("sh", "-c", `ssh -n -F .ssh/config "root@$0" kubeadm reset --force`, address)
			})
		},
	}
}

// startWorker counts kube-proxy among the pods. One of the others has a host port, a node port and a subPath mount.
func startWorker(l *lab.Lab, pods int) *guest.Guest {
	g := guest.Start(l, "node1")
	g.Run(startBystander)
	c := guest.NewCluster(l, guest.ClusterOptions{})
	c.Join(g)
	workload := []*corev1.Pod{guest.WebPod("web", hostPort)}
	for i := range pods - 2 {
		workload = append(workload, guest.Pod(fmt.Sprint("idle-", i), ""))
	}
	c.Run(g, workload...)
	c.Expose(g, "web", nodePort)
	return g
}
