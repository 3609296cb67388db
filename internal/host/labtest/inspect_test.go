package labtest

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/versions"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestADockerThatComesBackWhileItIsDiagnosedWasOnlyStopped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	access := w.access(h)
	access.DockerSocket = "/tmp/late.sock"
	// The socket is a dead one until the diagnosis asks for its group.
	h.Run(`mkdir -m 777 /tmp/dead; ln /run/docker.sock /run/dead.sock; chmod 666 /run/dead.sock; ln -s /run/dead.sock /tmp/dead/sock; ln -s dead/sock /tmp/late.sock
printf '#!/bin/sh\ncase $* in *late.sock) ln -sf /run/docker.sock /tmp/dead/sock;; esac\nexec /usr/bin/stat "$@"' >/usr/local/bin/stat; chmod 755 /usr/local/bin/stat`)
	h.RestartDocker()

	assert.Contains(t, w.refused(access, spec.CodeDockerStopped).Message, "was restarting")
	w.inspect(access)
}

func TestEachReasonForAnUnusableDockerIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	for _, option := range []string{"AllowTcpForwarding", "AllowStreamLocalForwarding"} {
		h.ConfigureSSHD(option + " no")
		assert.Contains(t, w.refused(w.access(h), spec.CodeSSHForwarding).Fix, option+" yes")
	}
	h.ConfigureSSHD()

	scanned := w.inspect(w.access(h))
	outsider := w.access(h)
	outsider.SSH.User = "nodocker"
	fix := w.refused(outsider, spec.CodeDockerDenied).Fix
	_, err := w.purge(outsider, scanned)
	w.problem(err, spec.CodeDockerDenied)
	h.Run("runuser -u admin -- " + strings.Split(fix, "`")[1])
	_, err = w.purge(outsider, scanned)
	require.NoError(t, err)
	w.inspect(outsider)

	h.StopDocker()
	w.refused(w.access(h), spec.CodeDockerStopped)
	h.Run("mv /usr/sbin/dockerd /root/")
	assert.Zero(t, w.inspect(w.access(h)).Remove.Total, "a host with no Docker and no cluster is clean")
	named := w.access(h)
	named.DockerSocket = "/var/run/docker.sock"
	w.refused(named, spec.CodeDockerAbsent)
	h.Run("mv /root/dockerd /usr/sbin/")
	h.StartDocker()
	h.Run("kill -9 $(cat /run/docker.pid); while docker version; do :; done; test -S /run/docker.sock")
	w.refused(w.access(h), spec.CodeDockerStopped)
}

func TestAProxyThatForbidsRemovalOrHangsIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	w.refused(w.proxied(h, func(rw http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			http.Error(rw, "<h1>403 Forbidden</h1>\nRequest forbidden by administrative rules.", http.StatusForbidden)
		}
		return r.Method == http.MethodDelete
	}), spec.CodeDockerReadOnly)

	hung := w.proxied(h, func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	hung.SSH.Timeout = spec.Duration(4 * time.Second)
	w.refused(hung, spec.CodeDockerStopped)
}

func TestTheAPIVersionIsAgreedPerNodeAndProved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	versioned := regexp.MustCompile(`^/v([\d.]+)/`)
	accepting := func(least, most string) facts.Access {
		return w.proxied(h, func(rw http.ResponseWriter, r *http.Request) bool {
			switch v := versioned.FindStringSubmatch(r.URL.Path); {
			case v != nil && versions.GreaterThan(v[1], most):
				http.Error(rw, "client version "+v[1]+" is too new. Maximum supported API version is "+most, http.StatusBadRequest)
			case v != nil && versions.LessThan(v[1], least):
				http.Error(rw, "client version "+v[1]+" is too old. Minimum supported API version is "+least, http.StatusBadRequest)
			default:
				return false
			}
			return true
		})
	}
	h.LeftoverPod("web")
	assert.Contains(t, w.refused(accepting("1.90", "1.99"), spec.CodeDockerVersion).Message, "1.90")
	assert.Len(t, h.Containers(), 2)
	w.clean(accepting("1.12", "1.39"))
	assert.Empty(t, h.Containers())
}

func TestTheCAIsFoundWhereverItIsLeft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	assert.Empty(t, w.inspect(w.access(h)).CAs)
	write := func(file, mode string) facts.CAs {
		ca := w.NewCA().PEM
		h.Run("mkdir -p $(dirname " + file + "); printf %s '" + ca + "' >" + file + "; chmod " + mode + " " + file)
		return facts.ParseCAs([]byte(ca))
	}

	want := write("/srv/account/..2026/ca.crt", "644")
	h.Run("cd /srv/account; ln -s ..2026 ..data; ln -s ..data/ca.crt ca.crt")
	h.Start(lab.Container{
		Name: "k8s_app", Labels: map[string]string{"io.kubernetes.docker.type": "container"},
		Binds: []string{"/srv/account:/var/run/secrets/kubernetes.io/serviceaccount:ro"},
	})
	assert.Equal(t, want, w.inspect(w.access(h)).CAs, "a pod's")

	want = write("/etc/kubernetes/ssl/kube-ca.pem", "644")
	assert.Equal(t, want, w.inspect(w.access(h)).CAs, "a readable file")

	want = write("/opt/rke/etc/kubernetes/ssl/kube-ca.pem", "600")
	h.Start(lab.Container{
		Name: "kube-proxy", Labels: map[string]string{"io.rancher.rke.container.name": "kube-proxy"},
		Binds: []string{"/opt/rke/etc/kubernetes:/etc/kubernetes"}, CreatedOnly: true,
	})
	assert.Equal(t, want, w.inspect(w.access(h)).CAs, "root's, under a prefix, through a container that is not running")
}

func TestOnlyAnAPIServerCountsAsAnAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	assert.False(t, w.inspect(w.access(h)).APIAnswers)
	cluster := w.Kubernetes([]*lab.Host{h}, lab.KubernetesOptions{})
	assert.True(t, w.inspect(w.access(h)).APIAnswers)
	cluster.StopAPIServer()
	assert.False(t, w.inspect(w.access(h)).APIAnswers)
}

func TestOnlyAHostThatStaysCanDoWithoutAShell(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	h.Run("usermod -s /bin/bash rke; sed -i '1i printf welcome' ~rke/.bashrc")
	scanned := w.inspect(w.access(h))
	assert.Equal(t, h.Run("cat /etc/machine-id"), scanned.ID.MachineID)
	assert.Contains(t, h.Run("ssh-keygen -lf /etc/ssh/host_key"), " "+scanned.ID.HostKey+" ")
	assert.Equal(t, h.Name, scanned.Hostname)

	h.Run("ip address add 192.0.2.11/32 dev eth0; usermod -s /bin/sh rke")
	assert.ElementsMatch(t, []string{h.Address, "192.0.2.11"}, w.inspect(w.access(h)).IPs)

	h.Run("usermod -s /usr/sbin/nologin rke")
	h.LeftoverPod("web")
	for _, config := range []string{"", "MaxSessions 0", "ForceCommand internal-sftp"} {
		h.ConfigureSSHD(config)
		w.refused(w.access(h), spec.CodeShellRequired)
		_, err := w.purge(w.access(h), facts.Host{ID: facts.HostID{HostKey: scanned.ID.HostKey}})
		w.problem(err, spec.CodeShellRequired)
		assert.Len(t, h.Containers(), 2)
		staying, err := host.InspectStaying(t.Context(), w.pool.Remote(), w.access(h))
		require.NoError(t, err)
		assert.Equal(t, h.Name, staying.Hostname)
	}
	h.ConfigureSSHD("DisableForwarding yes")
	w.refused(w.access(h), spec.CodeSSHForwarding)
}

func TestKubernetesOutsideDockerNeverPassesAsClean(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	clean := w.inspect(w.access(h))

	// sleep under another name is all that the scan can see of a kubelet.
	pid := h.Run("cp /usr/bin/sleep /root/kubelet; /root/kubelet 999 </dev/null &>/dev/null & " +
		"until grep -qx kubelet /proc/$!/comm; do :; done; echo $!")
	w.refused(w.access(h), spec.CodeHostUnsupported)
	_, err := w.verify(w.access(h), clean)
	w.problem(err, spec.CodeHostUnsupported)
	h.Run("kill -9 " + pid)

	// One inside an unrelated container, as with kind, is a bystander.
	h.Run("docker run -d --net=host --name kind lab/idle sh -c 'printf kubelet >/proc/$$/comm; sleep 999; :'; " +
		"until grep -qsx kubelet /proc/[0-9]*/comm; do :; done")
	require.Equal(t, []string{"kind"}, names(w.inspect(w.access(h)).Keep))

	h.Run("mkdir -p /var/lib/rancher/rke2")
	assert.Contains(t, w.refused(w.access(h), spec.CodeRootRequired).Message, "RKE2")
}

func TestAProcessThatChangesItsNameOrEndsDuringAScanIsNotRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	// A child of dockerd has that name until it starts its program. These two have
	// moved on just after the scan read their names: one has another, and the other is gone.
	h.Run(`cd /tmp; mkdir ended; echo dockerd >name; echo kubelet >ended/comm
sleep 999 </dev/null &>/dev/null & mount --bind name /proc/$!/comm
sleep 999 </dev/null &>/dev/null & mount --bind ended /proc/$!`)
	assert.Equal(t, "1", h.Run("grep -slx kubelet /proc/[0-9]*/comm | wc -l"))
	assert.Zero(t, w.inspect(w.access(h)).Remove.Total)
}
