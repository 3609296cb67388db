package labtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// newCRISite is a kubeadm node whose runtime also runs a bystander. sshd forwards nothing that root could use.
func newCRISite(t *testing.T) (*site, *lab.CRI) {
	s := newSite(t)
	runtime := s.h.SwapDockerForCRI()
	s.h.Run("mkdir -p /var/lib/kubelet; touch /var/lib/kubelet/kubeadm-flags.env")
	s.h.StartInContainerd(lab.HostContainerd, "builds", "runner")
	return s, runtime
}

func notesItsSIGTERM(name string) lab.Pod {
	return lab.Pod{Name: name, OnSIGTERM: "echo TERM " + name + " >>/notes/cni; exit"}
}

func (s *site) assertOnlyTheBystanderRuns() {
	s.Helper()
	assert.Equal(s, 1, s.h.Idlers())
}

func TestPodsGetASIGTERMAndTheirNetworkIsReleasedWhileTheAgentsRun(t *testing.T) {
	t.Parallel()
	s, runtime := newCRISite(t)
	agent := notesItsSIGTERM("agent")
	agent.HostNetwork = true
	for _, pod := range []lab.Pod{agent, notesItsSIGTERM("web"), {Name: "deaf", HostNetwork: true, OnSIGTERM: ":"}} {
		runtime.Run(pod)
	}
	scanned, err := s.inspect()
	require.NoError(t, err)
	assert.Subset(t, names(scanned.Remove), []string{"default/agent", "default/web", "default/deaf", "kubepods"})

	kept := s.finish(s.plan())
	assert.Equal(t, "ADD web\nTERM web\nDEL web\nTERM agent", s.h.Run("uniq "+lab.PodNotes+"/cni"))
	assert.Empty(t, runtime.Pods())
	assert.Empty(t, s.h.Run("ctr -n k8s.io containers list -q; find /sys/fs/cgroup -name kubepods"))
	s.assertOnlyTheBystanderRuns()
	assert.Subset(t, names(kept), []string{"builds/runner", "/var/lib/containerd"})
}

func TestAPodWhoseNetworkPluginFailsGoesAllTheSame(t *testing.T) {
	t.Parallel()
	s, runtime := newCRISite(t)
	runtime.Run(notesItsSIGTERM("web"))
	s.h.Run("touch " + lab.PodNotes + `/cni-fails
printf '[Unit]\nBindsTo=containerd.service\n[Service]\nExecStart=/usr/bin/sleep 999\n' >/etc/systemd/system/builds.service; systemctl start builds.service`)
	pinned := s.plan()
	message := s.problem(s.purge(pinned), spec.CodeResidue).Message
	assert.Contains(t, message, "restarting it would stop builds.service")
	assert.Contains(t, message, "default/web")
	s.h.Run("! grep containerd /run/systemctl.log; systemctl stop builds.service")

	s.finish(pinned)
	assert.Empty(t, runtime.Pods())
	assert.Empty(t, s.h.Run("ip netns list"))
	s.assertOnlyTheBystanderRuns()
}

func TestPodsOfADeadRuntimeGetASIGTERMToo(t *testing.T) {
	t.Parallel()
	s, runtime := newCRISite(t)
	runtime.Run(notesItsSIGTERM("web"))
	s.h.Run("systemctl stop containerd.service")
	s.finish(s.plan())
	assert.Equal(t, "ADD web\nTERM web", s.h.Run("cat "+lab.PodNotes+"/cni"))
	s.assertOnlyTheBystanderRuns()
}

func TestTheRuntimeIsReachedWithWhicheverProgramTheHostHas(t *testing.T) {
	t.Parallel()
	s, runtime := newCRISite(t)
	runtime.Run(notesItsSIGTERM("web"))
	for _, program := range []string{"perl", "python3"} {
		scanned, err := s.inspect()
		require.NoError(t, err, program)
		assert.Contains(t, names(scanned.Remove), "default/web", program)
		s.h.Run("rm -f {/usr/local,/usr}/bin/{socat," + program + "}")
	}
	_, err := s.inspect()
	assert.Contains(t, s.problem(err, spec.CodeHostUnsupported).Message, "perl")
}

func TestDockersPodsGetASIGTERM(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.h.Bystander()
	s.h.Run(`mkdir /srv/notes; docker run -d --net none --name k8s_vip_vip_kube-system_u_0 -v /srv/notes:/notes -l io.kubernetes.docker.type=container \
  lab/idle sh -c 'trap "echo >/notes/term; exit" TERM; echo >/notes/ready; sleep 999 & wait'; until [ -e /srv/notes/ready ]; do sleep .05; done`)
	s.access.SSH.User = "rke"
	scanned, err := host.Inspect(t.Context(), s.pool.Remote(), s.access, spec.ScopeContainers, sample)
	require.NoError(t, err)
	require.NoError(t, s.purge(pin(scanned)))
	s.h.Run("test -e /srv/notes/term")
	assert.Equal(t, []string{"etcd"}, s.h.Containers())
}
