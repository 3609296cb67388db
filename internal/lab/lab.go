// Package lab builds throwaway hosts and clusters out of real programs, on one Linux machine, for the
// tests and the demo. docs/lab.md says which parts are real and which are stand-ins.
//
// A test package calls Main from TestMain, and each test calls New. Helpers fail the test instead of
// returning errors, and whatever they start ends with the test.
package lab

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/lab/tools"
)

// T is the part of testing.TB that the lab uses, so that the demo can stand in for a test.
type T interface {
	tools.T
	Cleanup(func())
}

// A Lab is one test's world. Any number of them can be up at once.
type Lab struct {
	Dir        string // in memory, and gone with the test
	KeyFile    string // logs in to every host, as any of its users
	KnownHosts string // lists every host, as it first booted

	t         T
	system    string // see tools.HostSystem
	publicKey string
	ca        *CA

	mu      sync.Mutex
	hosts   int
	secrets []string
}

// New returns an empty lab. Where none can run it skips the test, or with CI=true fails it.
func New(t T) *Lab {
	t.Helper()
	if errOutside != nil {
		tools.Unavailable(t, errOutside)
	}
	l := &Lab{t: t, system: tools.Need(t, tools.HostSystem)}
	dir, err := os.MkdirTemp("", "lab")
	l.must(err)
	t.Cleanup(func() { l.must(os.RemoveAll(dir)) })
	l.Dir = dir

	private, public, err := newSSHKey()
	l.must(err)
	l.publicKey = public
	l.keepSecretKey(private)
	l.KeyFile = l.WriteFile("id_ed25519", private)
	l.KnownHosts = l.WriteFile("known_hosts", "")
	l.ca = l.NewCA()
	return l
}

// WriteFile writes a file under l.Dir and returns its path.
func (l *Lab) WriteFile(name, text string) string {
	l.t.Helper()
	path := filepath.Join(l.Dir, name)
	l.must(os.MkdirAll(filepath.Dir(path), 0o700))
	l.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Secrets returns texts that must show in no output: every token so far, and a line of every private key.
func (l *Lab) Secrets() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.secrets)
}

func (l *Lab) keepSecret(secret string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets = append(l.secrets, secret)
	return secret
}

func (l *Lab) newToken() string { return l.keepSecret(strings.ToLower(rand.Text())) }

// keepSecretKey keeps single lines, which a search finds however line ends were escaped.
// The first line of the body is left out, since keys of one type share much of it.
func (l *Lab) keepSecretKey(pemText string) {
	const fullLine = 64
	for _, line := range strings.Split(pemText, "\n")[2:] {
		if len(line) >= fullLine {
			l.keepSecret(line)
		}
	}
}

func (l *Lab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("lab: %v", err)
	}
}

// newSSHKey returns a key as ssh-keygen would write its two files.
func newSSHKey() (private, public string, err error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", "", err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return "", "", err
	}
	publicKey, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return "", "", err
	}
	return string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(publicKey)), nil
}

const (
	patience     = 3 * time.Minute // generous, for a machine whose cores are all busy
	pollInterval = 50 * time.Millisecond
)

// errHopeless marks a failure that waiting will not mend.
var errHopeless = errors.New("gave up")

// await polls until check passes.
func await(what string, check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil {
			return nil
		}
		if errors.Is(err, errHopeless) || time.Now().After(deadline) {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		time.Sleep(pollInterval)
	}
}

// each does all the items at once.
func each[E any](items []E, do func(E) error) error {
	var group errgroup.Group
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
