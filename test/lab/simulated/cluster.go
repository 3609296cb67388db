// Package simulated is a cluster that is light enough to have a thousand nodes.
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
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Name is the cluster's name in its spec.
const Name = "large"

// Cluster is the hosts, which listen on loopback, and their API server.
type Cluster struct {
	Hosts []*Host
	// Dir holds sundown.yaml, and all that it names.
	Dir string

	byName map[string]*Host
}

// New starts so many nodes, with so many pods on each, until the test ends.
func New(t testing.TB, nodes, pods int) *Cluster {
	c := &Cluster{Dir: t.TempDir(), byName: map[string]*Host{}}
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(c.Dir, name), []byte(text), 0o600))
	}

	key, login := newKey(t)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(t, err)
	write("key", string(pem.EncodeToMemory(block)))

	var known strings.Builder
	port := 0
	for i := range nodes {
		h := newHost(i, pods)
		_, hostKey := newKey(t)
		port = h.listen(t, port, hostKey, login.PublicKey())
		fmt.Fprintln(&known, knownhosts.Line([]string{fmt.Sprint(h.Address, ":", port)}, hostKey.PublicKey()))
		c.Hosts, c.byName[h.Name] = append(c.Hosts, h), h
	}
	write("known_hosts", known.String())
	write("kubeconfig", c.serveKubernetes(t))
	write("sundown.yaml", fmt.Sprintf(`name: %s
kubernetes: {kubeconfig: kubeconfig}
ssh: {user: rke, port: %d, keyFile: key, knownHosts: known_hosts, timeout: 1m}
`, Name, port))
	return c
}

func newKey(t testing.TB) (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	return key, signer
}
