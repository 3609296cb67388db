package labtest

import (
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

func TestAPurgeLeavesNothingOfTheClusterAndAllElse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hosts := w.Hosts(2)
	worker, master := hosts[0], hosts[1]
	worker.InstallRKE(lab.RKE{Full: true})
	worker.Leftovers()
	worker.Bystander()
	master.InstallRKE(lab.RKE{Full: true, ControlPlane: true})
	master.Start(lab.Container{Name: "nginx-proxy", Restart: "always", Binds: []string{"pages:/pages"}})

	for h, bystanders := range map[*lab.Host][]string{worker: {"etcd", lab.BystanderVolume}, master: {"nginx-proxy", "pages"}} {
		access, before, images := w.access(h), h.Containers(), h.Images()
		scanned := w.inspect(access)
		assert.Equal(t, before, h.Containers())
		assert.ElementsMatch(t, before, append(names(scanned.Remove), bystanders[0]))
		assert.Subset(t, names(scanned.Keep), append(bystanders, "/etc/kubernetes"))
		assert.Len(t, scanned.CAs, 1)
		for _, secret := range w.Secrets() {
			assert.NotContains(t, fmt.Sprint(scanned), secret)
		}

		removed, err := w.purge(access, scanned)
		require.NoError(t, err)
		assert.Subset(t, names(removed), names(scanned.Remove))
		h.RestartDocker()
		assert.Equal(t, bystanders[:1], h.Containers())
		assert.Equal(t, bystanders[:1], h.Running())
		assert.Equal(t, bystanders[1:], h.Volumes())
		assert.Equal(t, images, h.Images())

		kept, err := w.verify(access, scanned)
		require.NoError(t, err)
		assert.Equal(t, scanned.Keep, kept)
		removed, err = w.purge(access, scanned)
		require.NoError(t, err)
		assert.Zero(t, removed.Total)
		assert.Equal(t, 1, h.Logins())
	}

	scanned := w.inspect(w.access(worker))
	worker.LeftoverPod("back")
	_, err := w.verify(w.access(worker), scanned)
	assert.Contains(t, w.problem(err, spec.CodeResidue).Message, "k8s_app_back_")
}

func TestTwoPurgesAtOnceBothSucceed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	h.Bystander()
	h.InstallRKE(lab.RKE{})
	h.LeftoverPod("web")
	scanned := w.inspect(w.access(h))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			_, err := w.purge(w.access(h), scanned)
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, []string{"etcd"}, h.Containers())
}

func TestAPurgeCarriesOnOverANewConnection(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	h.Bystander()
	h.LeftoverPod("web")
	var freeze sync.Once
	armed := make(chan struct{})
	access := w.proxied(h, func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-armed:
			if r.Method == http.MethodDelete {
				// The listening sshd's grandchild holds the connection. Stopped, it says nothing more.
				freeze.Do(func() {
					h.Run(`below() { grep -lsx "PPid:.$1" /proc/[0-9]*/status | cut -d/ -f3; }; kill -STOP $(below $(below $(cat /run/sshd.pid)) || true)`)
				})
			}
		default:
		}
		return false
	})
	access.SSH.Timeout = shortTimeout
	scanned := w.inspect(access)
	close(armed)
	removed, err := w.purge(access, scanned)
	require.NoError(t, err)
	assert.Equal(t, []string{"etcd"}, h.Containers())
	assert.Equal(t, scanned.Remove, removed)
	assert.Equal(t, 2, h.Logins())
}

func (w *world) untouchable(h *lab.Host, access facts.Access, approved facts.Host, code spec.Code) {
	w.Helper()
	before := h.Containers()
	require.NotEmpty(w, before)
	_, err := w.purge(access, approved)
	w.problem(err, code)
	_, err = w.verify(access, approved)
	w.problem(err, code)
	assert.Equal(w, before, h.Containers())
}

func TestAnotherMachineAtTheSameAddressIsNotTouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	access := w.access(h)
	access.SSH.Timeout = shortTimeout
	approved := w.inspect(access)
	hostKey := h.Run("cat /etc/ssh/host_key")
	h.Replace()
	h.LeftoverPod("somebody-elses")
	w.untouchable(h, access, approved, spec.CodeIdentityChanged)
	w.refused(access, spec.CodeHostKeyChanged)

	trusting := access
	trusting.SSH.KnownHosts, trusting.SSH.HostKeys = os.DevNull, spec.HostKeysAcceptNew
	w.untouchable(h, trusting, approved, spec.CodeIdentityChanged)
	assert.Zero(t, h.Logins())

	// Clones of one image can share their host key.
	h.Run("echo '" + hostKey + "' >/etc/ssh/host_key")
	h.ConfigureSSHD()
	w.untouchable(h, access, approved, spec.CodeIdentityChanged)
	assert.Equal(t, 1, h.Logins())
}

func TestAHostThatFoundAnotherUseIsNotTouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	access := w.access(h)
	clean := w.inspect(access)
	h.InstallRKE(lab.RKE{})
	w.untouchable(h, access, clean, spec.CodeWrongCluster)

	member := w.inspect(access)
	w.clean(access)
	h.InstallRKE(lab.RKE{CA: w.NewCA()})
	w.untouchable(h, access, member, spec.CodeWrongCluster)

	member = w.inspect(access)
	h.RancherServer()
	h.Run("docker stop rancher; mkdir -p /var/lib/rancher/k3s")
	w.untouchable(h, access, member, spec.CodeRancherServer)
	assert.Equal(t, "the container rancher", w.inspect(access).RancherServer)
}
