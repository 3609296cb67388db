package labtest

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// shortTimeout is for tests that wait it out, yet must log in within it on a busy machine.
const shortTimeout = spec.Duration(5 * time.Second)

// behindBastion returns a bastion, and a node that admits nobody but from there.
func (w *world) behindBastion(sshd ...string) (bastion, h *lab.Host, access facts.Access) {
	hosts := w.Hosts(2)
	bastion, h = hosts[0], hosts[1]
	bastion.ConfigureSSHD(sshd...)
	h.ConfigureSSHD(append(sshd, "AllowUsers rke@"+bastion.Address)...)
	access = w.access(h)
	access.SSH.Bastion = &spec.Bastion{Address: bastion.Address}
	return bastion, h, access
}

// keygen runs ssh-keygen on a host, and brings back one of the files that it made there.
func (w *world) keygen(h *lab.Host, args, file string) string {
	return w.WriteFile(file, h.Run("cd /root; ssh-keygen -q "+args+"; cat "+file)+"\n")
}

func (w *world) startAgent(keys ...agent.AddedKey) {
	keyring := agent.NewKeyring()
	for _, key := range keys {
		require.NoError(w, keyring.Add(key))
	}
	listener, err := net.Listen("unix", fmt.Sprint(w.Dir, "/agent", len(keys)))
	require.NoError(w, err)
	w.Cleanup(func() { _ = listener.Close() })
	w.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keyring, conn) }()
		}
	}()
}

// It runs alone, since a login is tried again only for so long.
func TestFifteenNodesPassOneBusyBastion(t *testing.T) {
	w := newWorld(t)
	// One host's sshd stands for all fifteen, so that it drops connections as well.
	config := []string{"MaxStartups 2:100:2", "AddressFamily inet"} // sshd can have 16 sockets
	for i := range 15 {
		config = append(config, fmt.Sprint("Port ", 22+i))
	}
	bastion, h, access := w.behindBastion(config...)
	access.SSH.HostKeys = spec.HostKeysAcceptNew
	var group sync.WaitGroup
	for i := range 15 {
		own := access
		own.SSH.Port = 22 + i
		group.Go(func() {
			_, err := host.Inspect(t.Context(), w.pool.Remote(), own, spec.ScopeContainers, sample)
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, 1, bastion.Logins())
	assert.Equal(t, 15, h.Logins())
	assert.Contains(t, h.Run("cat /var/log/sshd.log"), "MaxStartups")
}

func TestABastionFromSSHConfigAndTheHopThatFails(t *testing.T) {
	w := newWorld(t)
	bastion, h, _ := w.behindBastion()
	h.Bystander()
	h.LeftoverPod("web")
	w.refused(w.access(h), spec.CodeSSHLogin)

	w.Setenv("HOME", w.Dir)
	w.WriteFile(".ssh/config", fmt.Sprintf("Host worker\n HostName %s\n User rke\n ProxyJump jump\nHost jump\n HostName %s\n User nodocker\n"+
		"Host *\n IdentityFile ~/id_ed25519\n UserKnownHostsFile ~/known_hosts\n", h.Address, bastion.Address))
	access := facts.Access{Address: "worker"}
	w.clean(access)
	assert.Equal(t, []string{"etcd"}, h.Containers())

	h.StopSSHD()
	assert.Regexp(t, "^"+h.Address, w.refused(access, spec.CodeSSHRefused).Message)
	bastion.ConfigureSSHD("AllowTcpForwarding no")
	w.restart()
	assert.Regexp(t, "^bastion "+bastion.Address, w.refused(access, spec.CodeSSHForwarding).Message)
	bastion.ConfigureSSHD("DenyUsers nodocker")
	assert.Regexp(t, "^bastion "+bastion.Address, w.refused(access, spec.CodeSSHLogin).Message)
	assert.Equal(t, "1", bastion.Run("grep -c DenyUsers /var/log/sshd.log"), "a refused login is not tried again")
}

func TestAnEncryptedKeyAndTheAgentWorkOnBothHops(t *testing.T) {
	w := newWorld(t)
	bastion, h, access := w.behindBastion()
	access.SSH.KeyFile = w.keygen(h, "-t ed25519 -a 1 -N sesame -f locked", "locked")
	authorise := "echo '" + h.Run("cat /root/locked.pub") + "' >/etc/ssh/authorized_keys"
	bastion.Run(authorise)
	h.Run(authorise)
	w.refused(access, spec.CodeSSHKey)
	require.NoError(t, w.pool.Unlock([]facts.Access{access}, func(string) ([]byte, error) { return []byte("sesame"), nil }))
	w.inspect(access)

	text, err := os.ReadFile(access.SSH.KeyFile)
	require.NoError(t, err)
	key, err := ssh.ParseRawPrivateKeyWithPassphrase(text, []byte("sesame"))
	require.NoError(t, err)
	access.SSH.KeyFile = ""
	w.restart()
	w.startAgent(agent.AddedKey{PrivateKey: key})
	w.inspect(access)
	assert.Equal(t, []int{2, 2}, []int{bastion.Logins(), h.Logins()})

	strangers := make([]agent.AddedKey, 8) // more than sshd will look at
	for i := range strangers {
		_, strangers[i].PrivateKey, err = ed25519.GenerateKey(nil)
		require.NoError(t, err)
	}
	w.startAgent(strangers...)
	w.refused(access, spec.CodeSSHLogin)
}

func TestCertificatesWorkOnBothHopsUntilTheyExpire(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	bastion, h, access := w.behindBastion("TrustedUserCAKeys /etc/ssh/ca.pub")
	w.keygen(h, "-t ed25519 -N '' -f ca", "ca.pub")
	trust := ": >/etc/ssh/authorized_keys; echo '" + h.Run("cat /root/ca.pub") + "' >/etc/ssh/ca.pub"
	bastion.Run(trust)
	h.Run(trust)
	access.SSH.KeyFile = w.keygen(h, "-t ed25519 -N '' -f mine", "mine")
	access.SSH.Bastion.User, access.SSH.Bastion.KeyFile = "admin", w.keygen(h, "-t rsa -b 2048 -N '' -f jump", "jump")
	issue := func(key, user, validity string) {
		w.keygen(h, fmt.Sprintf("-s ca -I test -n %s -V %s %s.pub", user, validity, key), key+"-cert.pub")
		w.restart()
	}

	issue("mine", "rke", "-5m:+1d")
	issue("jump", "admin", "-5m:+1d")
	assert.Empty(t, w.inspect(access).Notes)
	issue("jump", "admin", "-5m:+30m")
	assert.Contains(t, strings.Join(w.inspect(access).Notes, ""), "jump-cert.pub expires at")
	issue("mine", "rke", "-2h:-1h")
	assert.Regexp(t, "^"+h.Address+".*mine-cert.pub expired at", w.refused(access, spec.CodeSSHKey).Message)
	issue("jump", "admin", "-2h:-1h")
	assert.Regexp(t, "^bastion .*jump-cert.pub expired at", w.refused(access, spec.CodeSSHKey).Message)
}

func TestKnownHostsAreSharedWithOpenSSH(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	h := w.Host()
	access := w.access(h)
	access.SSH.KnownHosts = w.Dir + "/new/known_hosts"
	assert.Contains(t, h.Run("ssh-keygen -lf /etc/ssh/host_key"),
		"SHA256:"+strings.Fields(strings.Split(w.refused(access, spec.CodeHostKeyUnknown).Message, "SHA256:")[1])[0][:43])
	access.SSH.HostKeys = spec.HostKeysAcceptNew
	w.inspect(access)

	recorded, err := os.ReadFile(access.SSH.KnownHosts)
	require.NoError(t, err)
	h.Run("cd /root; printf %s '" + string(recorded) + "' >hashed; ssh-keygen -F " + h.Address + " -f hashed")
	access.SSH.KnownHosts, access.SSH.HostKeys = w.keygen(h, "-H -f hashed &>/dev/null", "hashed"), spec.HostKeysStrict
	w.inspect(access)

	w.keygen(h, "-t ecdsa -N '' -f ca", "ca.pub")
	h.Run("cd /root; ssh-keygen -yf /etc/ssh/host_key >host.pub; ssh-keygen -qs ca -h -I host -n " + h.Address + " host.pub")
	h.ConfigureSSHD("HostCertificate /root/host-cert.pub")
	access.SSH.KnownHosts = w.WriteFile("authority", "@cert-authority 198.18.* "+h.Run("cat /root/ca.pub"))
	w.inspect(access)
}
