package upgrade_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// site is an operator's folder, and the host of one run. A run pins its host's address,
// key, machine id and CA, and holds its files' paths, so all are the same whenever it is built.
type site struct {
	*operator.Shell
	lab  *lab.Lab
	seed [sha256.Size]byte
}

const (
	// caFile is the certificate of the stored runs' cluster. Its key was never written.
	caFile = "stored/ca.pem"
	// dockerSocket is a link on the host, through which the recorder can hold a purge up.
	dockerSocket = "/run/docker-link.sock"
)

func newSite(t *testing.T, r release, name string) *site {
	l := lab.New(t) // it has a temporary folder of its own, at the same path in every lab
	dir := filepath.Join(os.TempDir(), "upgrade", r.name(), name)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Link(l.KeyFile, filepath.Join(dir, "id_ed25519")))
	return &site{operator.NewShell(t, dir), l, sha256.Sum256([]byte(dir))}
}

// address is in the lab's network, far above those that the lab gives out.
func (s *site) address() netip.Addr {
	return netip.AddrFrom4([4]byte{198, 18, 128 + s.seed[0]%127, s.seed[1]})
}

// host starts an RKE node with a pod and a bystander, under the site's identity.
func (s *site) host(ca []byte) *lab.Host {
	key := ed25519.NewKeyFromSeed(s.seed[:])
	private, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(s.T, err)
	public, err := ssh.NewPublicKey(key.Public())
	require.NoError(s.T, err)
	s.Write("known_hosts", fmt.Sprintf("%s %s", s.address(), ssh.MarshalAuthorizedKey(public)))

	h := s.lab.Host()
	h.WriteFile("/etc/ssh/host_key", pem.EncodeToMemory(private), 0o600)
	h.ConfigureSSHD()
	h.Run(fmt.Sprintf(`
		echo %x >/etc/machine-id
		ip link set eth0 address 02:01:00:00:%02x:%02x
		ip address add %s/16 dev eth0
		ln -s docker.sock %s`, s.seed[:16], s.seed[0], s.seed[1], s.address(), dockerSocket))
	h.InstallRKE(lab.RKE{CA: &lab.CA{PEM: string(ca)}})
	h.LeftoverPod("web")
	h.Bystander()
	return h
}

// tar runs tar in the site's folder.
func (s *site) tar(args ...string) {
	s.Spawn(exec.Command("tar", args...)).Wait().Exits(0)
}

// serve starts `sundown serve`, and points the shell at it.
func (s *site) serve() *operator.Process {
	server := s.Serve("0", "--specs", s.Home)
	s.Vars = append(s.Vars, s.Connection()...)
	return server
}
