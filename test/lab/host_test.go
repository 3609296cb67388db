package lab_test

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

func TestMain(m *testing.M) { lab.Main(m) }

// ssh runs a command on a host with OpenSSH's client.
func ssh(t *testing.T, l *lab.Lab, user string, h *lab.Host, command string) (string, error) {
	t.Helper()
	out, err := exec.Command(filepath.Join(tools.Need(t, tools.HostSystem), "bin/ssh"), "-F", "none", "-i", l.KeyFile,
		"-o", "BatchMode=yes", "-o", "UserKnownHostsFile="+l.KnownHosts, user+"@"+h.Address, command).CombinedOutput()
	return string(out), err
}

func TestUsersHaveTheirRights(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	h := l.Host()
	for user, want := range map[string]string{"rke": "docker\n", "admin": "docker\nsudo\n", "nodocker": ""} {
		out, err := ssh(t, l, user, h, "exec 2>&-; /usr/bin/docker ps >/dev/null && echo docker; sudo -n true && echo sudo; true")
		require.NoError(t, err, out)
		assert.Equal(t, want, out, user)
	}
	assert.Equal(t, 3, h.Logins())

	h.ConfigureSSHD("DenyUsers rke")
	out, _ := ssh(t, l, "rke", h, "true")
	assert.Contains(t, out, "Permission denied")
	h.StopSSHD()
	out, _ = ssh(t, l, "admin", h, "true")
	assert.Contains(t, out, "Connection refused")
	h.StartSSHD()
	out, err := ssh(t, l, "admin", h, "true")
	require.NoError(t, err, out)
}

func TestHostKeepsToItself(t *testing.T) {
	t.Parallel()
	h := lab.New(t).Host()
	h.Run("touch /etc/written-on-a-lab-host")
	assert.NoFileExists(t, "/etc/written-on-a-lab-host")
	assert.Equal(t, "read-only", h.Run("[ -w /proc/sys/vm/swappiness ] || echo read-only"))

	routes, err := os.ReadFile("/proc/net/route")
	require.NoError(t, err)
	assert.Regexp(t, `^Iface.*\nbr0\t000012C6.*\n$`, string(routes), "the lab's one route is to 198.18.0.0/16")
}

func TestReplacedHostIsAnotherMachine(t *testing.T) {
	t.Parallel()
	l := lab.New(t)
	h := l.Host()
	h.Bystander()
	id := h.Run("cat /etc/machine-id")

	h.Replace()
	assert.NotEqual(t, id, h.Run("cat /etc/machine-id"))
	assert.Empty(t, h.Containers())
	out, _ := ssh(t, l, "rke", h, "true")
	assert.Contains(t, out, "HOST IDENTIFICATION HAS CHANGED")

	h.Stop()
	assert.False(t, h.Up())
	_, err := net.DialTimeout("tcp", h.Address+":22", time.Second)
	assert.Error(t, err)
}

func TestDockerProxyAppliesMiddleware(t *testing.T) {
	t.Parallel()
	h := lab.New(t).Host()
	h.Bystander()
	socket := h.ProxyDocker(func(docker http.Handler) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/", docker)
		mux.HandleFunc("DELETE /", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "not today", http.StatusForbidden) })
		return mux
	})
	assert.Contains(t, h.Run("docker -H unix://"+socket+" rm -f etcd 2>&1 || true"), "not today")
	assert.Equal(t, "etcd", h.Run("docker -H unix://"+socket+" ps --format {{.Names}}"))
	assert.Equal(t, []string{lab.BystanderVolume}, h.Volumes())
}

func TestKubeletAndAgentBringContainersBack(t *testing.T) {
	t.Parallel()
	h := lab.New(t).Host()
	h.InstallRKE(lab.RKE{Agent: true})
	h.LeftoverPod("web")
	all := h.Running()
	pod := all[1:3]
	restored := func() bool { return slices.Equal(all, h.Running()) }

	h.Remove("kubelet", pod[0])
	operator.Eventually(t, "the agent restores the kubelet, and that the pod", restored)
	h.RestartDocker()
	operator.Eventually(t, "all is back after a restart", restored)

	h.Remove(lab.AgentName, "kubelet", pod[0], pod[1])
	time.Sleep(time.Second) // several of the kubelet's rounds
	assert.Equal(t, []string{"nginx-proxy"}, h.Containers())
}

func TestFullNodeHasEveryContainer(t *testing.T) {
	t.Parallel()
	h := lab.New(t).Host()
	h.Leftovers()
	assert.Len(t, h.Running(), 17)
	leftovers := h.Containers()

	h.InstallRKE(lab.RKE{ControlPlane: true, Full: true})
	assert.ElementsMatch(t, append(leftovers, lab.AgentName, "etcd", "etcd-rolling-snapshots", "kube-apiserver", "kube-controller-manager",
		"kube-proxy", "kube-scheduler", "kubelet", "service-sidekick", "share-mnt"), h.Containers())
	assert.Len(t, h.Volumes(), 1)
	assert.Contains(t, h.Run("docker cp kubelet:/etc/kubernetes/ssl/kube-ca.pem -"), "BEGIN CERTIFICATE")
}
