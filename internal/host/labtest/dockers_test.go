package labtest

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// turnDockerOff is SwapDockerForContainerd, but leaves Docker installed.
func (s *site) turnDockerOff() {
	s.h.Run("mv /usr/sbin/dockerd /usr/sbin/dockerd.kept")
	s.h.SwapDockerForContainerd()
	s.h.Run("mv /usr/sbin/dockerd.kept /usr/sbin/dockerd")
}

func (s *site) refusal(code spec.Code) explanation {
	s.Helper()
	_, err := s.inspect()
	return s.problem(err, code)
}

func TestADockerThatIsOffIsExcusedOnlyByWhatItHolds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Bystander()
	s.h.Start(lab.Container{Name: "logs", Binds: []string{"/var/log/pods:/pods"}})
	s.h.LeftoverPod("web")
	pods := s.h.Run("docker ps -q --no-trunc -f name=k8s_ | xargs")
	s.turnDockerOff()
	s.h.Install(lab.Kubeadm, lab.InstallOptions{})
	assert.Contains(t, s.refusal(spec.CodeDockerStopped).Message, `"/var/lib/docker" holds containers of a cluster: k8s_`)

	s.h.Run(`mkdir -p /etc/docker '/srv/my docker/containers'; cd /var/lib/docker/containers; mv ` + pods + ` '/srv/my docker/containers'
printf '{\r\n"data-root":\r\n"/srv/my docker/",}' >/etc/docker/daemon.json`)
	assert.Contains(t, s.refusal(spec.CodeDockerStopped).Message, `"/srv/my docker" holds`)
	s.h.Run("mv '/srv/my docker' /srv/unmounted")
	assert.Contains(t, s.refusal(spec.CodeDockerStopped).Message, "cannot be read")
	s.h.Run("rm /etc/docker/daemon.json; echo 'KUBELET_EXTRA_ARGS=--container-runtime-endpoint=unix:///var/run/cri-dockerd.sock' >/etc/default/kubelet")
	s.refusal(spec.CodeDockerStopped)
	s.h.Run("rm /etc/default/kubelet")
	named := s.access
	named.DockerSocket = "/var/run/docker.sock"
	s.refused(named, spec.CodeDockerStopped)
	outsider := s.access
	outsider.SSH.User = "rke"
	s.refused(outsider, spec.CodeRootRequired)

	kept := s.finish(s.plan())
	assert.Subset(t, names(kept), []string{"etcd", "logs", lab.BystanderVolume, "/var/log/pods"})
	s.h.Run("test ! -e /var/lib/kubelet -a -d /var/log/pods -a ! -e /run/docker.pid")
	again, err := s.inspect()
	require.NoError(t, err)
	assert.Equal(t, spec.CodeDockerStopped, again.DockerUnusable)
	assert.Zero(t, again.Remove.Total)
}

func TestACheckDoesNotStartADockerThatWaitsOnItsSocket(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// A listener that counts its requests is what systemd's would be to a client.
	var requests atomic.Int32
	socket := s.proxied(s.h, func(rw http.ResponseWriter, _ *http.Request) bool {
		requests.Add(1)
		rw.WriteHeader(http.StatusServiceUnavailable)
		return true
	}).DockerSocket
	s.turnDockerOff()
	s.h.Run("ln -s " + socket + " /run/docker.sock; mkdir -p /run/units; touch /run/units/docker.socket")
	named := s.access
	named.DockerSocket = "/var/run/docker.sock"

	s.finish(s.plan())
	assert.Contains(t, s.refused(named, spec.CodeDockerStopped).Message, "would start it")
	assert.Zero(t, requests.Load())
	require.Error(t, host.CheckReady(t.Context(), s.pool.Remote(), named))
	assert.Positive(t, requests.Load(), "an approved apply may start it")
}

func TestNoDockerHidesTheClusterBehindAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Bystander()
	s.h.LeftoverPod("web")
	s.h.Run("gpasswd -d admin docker")
	assert.Contains(t, s.refusal(spec.CodeDockerDenied).Message, "holds containers of a cluster")
	// A copy of the data root is what a stopped rootless Docker would have.
	const rootless = "/home/nodocker/.local/share/docker"
	s.h.Run("mkdir -p " + rootless + "; cp -r /var/lib/docker/containers " + rootless + "; chmod 700 /home/nodocker; docker rm -f $(docker ps -qf name=k8s_)")
	assert.Contains(t, s.refusal(spec.CodeDockerDenied).Message, rootless)
	s.h.Run("gpasswd -a admin docker")
	assert.Contains(t, s.refusal(spec.CodeDockerElsewhere).Message, rootless)
	s.h.Run("rm -r " + rootless + "; gpasswd -d admin docker")
	assert.Contains(t, names(s.finish(s.plan())), "etcd", "a running Docker that is closed to the user, and holds only a bystander")

	s.h.Run(`gpasswd -a admin docker
setsid dockerd --iptables=false --bridge=none --oom-score-adjust=0 -H unix:///run/second.sock --data-root /var/lib/containerd/second \
  --exec-root /run/second --pidfile /run/second.pid </dev/null &>/var/log/second.log &
export DOCKER_HOST=unix:///run/second.sock; timeout 100 sh -c 'until docker version; do sleep .1; done'
DOCKER_HOST= docker save lab/idle | docker load; docker create --net=host --name mine lab/idle sh`)
	outsider := s.access
	outsider.SSH.User = "rke"
	assert.Contains(t, s.refused(outsider, spec.CodeRootRequired).Message, "second Docker")
	pinned := s.plan()
	s.h.Run("docker -H unix:///run/second.sock create --net=host --name k8s_POD_db -l io.kubernetes.docker.type=podsandbox lab/idle sh")
	assert.Contains(t, s.problem(s.purge(pinned), spec.CodeDockerElsewhere).Message, "k8s_POD_db")

	s.access.DockerSocket = "/run/second.sock"
	assert.Subset(t, names(s.finish(s.plan())), []string{"etcd", "mine"})
	assert.Equal(t, "mine", s.h.Run("docker -H unix:///run/second.sock ps -a --format '{{.Names}}'"))
	assert.Equal(t, []string{"etcd"}, s.h.Running())
}
