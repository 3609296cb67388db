// Package simulated is a cluster that needs no root, and is light enough to have a thousand nodes.
//
// SSH, HTTP and TLS are real. Behind them each host's Docker, and the API server, are
// lists in memory. No host runs a command: its account may only reach Docker's socket.
package simulated

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
	"k8s.io/client-go/rest"
)

// Name is the name in the spec that New writes.
const Name = "large"

// T is the part of testing.TB that the simulation uses, so that the demo can stand in for a test.
type T interface {
	require.TestingT
	Cleanup(func())
	TempDir() string
}

// Cluster is the hosts, which listen on loopback, and their API server.
type Cluster struct {
	Hosts []*Host
	// Dir holds sundown.yaml, and all that it names.
	Dir string

	t        T
	byName   map[string]*Host
	sshPort  int
	api      *rest.Config
	requests *requestCounter
}

// New starts so many nodes, with so many pods on each, until the test ends.
func New(t T, nodes, pods int) *Cluster {
	var hosts []*Host
	for i := range nodes {
		hosts = append(hosts, newHost(fmt.Sprintf("worker-%04d.eu-west-1.compute.example.com", i), i, pods))
	}
	c := start(t, hosts)
	c.write("kubeconfig", c.kubeconfig())
	c.write("sundown.yaml", "name: "+Name+"\nkubernetes: {kubeconfig: kubeconfig}\n"+c.sshSection())
	return c
}

func start(t T, hosts []*Host) *Cluster {
	c := &Cluster{Hosts: hosts, Dir: t.TempDir(), t: t, byName: map[string]*Host{}, requests: &requestCounter{counts: map[RequestKind]int{}}}
	key, login := newKey(t)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	c.write("key", string(pem.EncodeToMemory(block)))

	var known strings.Builder
	for _, h := range hosts {
		h.requests = c.requests
		_, hostKey := newKey(t)
		c.sshPort = h.listen(t, c.sshPort, hostKey, login.PublicKey())
		fmt.Fprintln(&known, knownhosts.Line([]string{fmt.Sprint(h.Address, ":", c.sshPort)}, hostKey.PublicKey()))
		c.byName[h.Name] = h
	}
	c.write("known_hosts", known.String())
	c.serveKubernetes()
	return c
}

func (c *Cluster) sshSection() string {
	return fmt.Sprintf("ssh: {user: rke, port: %d, keyFile: key, knownHosts: known_hosts, timeout: 1m}\n", c.sshPort)
}

func (c *Cluster) write(name, text string) {
	path := filepath.Join(c.Dir, name)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(c.t, os.WriteFile(path, []byte(text), 0o600))
}

func newKey(t T) (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	return key, signer
}
