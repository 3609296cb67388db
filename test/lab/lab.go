// Package lab builds throwaway hosts and clusters out of real programs, on one Linux machine, for the
// tests and the demo. docs/lab.md says which parts are real and which are stand-ins.
//
// A test package calls Main from TestMain, and each test calls New. Helpers fail the test instead of
// returning errors, and whatever they start ends with the test.
package lab

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sundown/sundown/test/lab/tools"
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
	PublicKey  string // that key's, as a line of authorized_keys
	KnownHosts string // lists every host, as it first booted

	t      T
	system string // see tools.HostSystem
	ca     *CA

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
	l.PublicKey = public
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

func (l *Lab) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("lab: %v", err)
	}
}

// serveAt serves on a free port of the address, and returns the URL.
func (l *Lab) serveAt(address string, handler http.Handler) string {
	l.t.Helper()
	listener, err := net.Listen("tcp", address+":0")
	l.must(err)
	l.serve(listener, handler)
	return "http://" + listener.Addr().String()
}

// serve does not wait for requests when the test ends, since a test may be holding them.
func (l *Lab) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: patience}
	go func() { _ = server.Serve(listener) }()
	l.t.Cleanup(func() { _ = server.Close() })
}

func sortedNames[E any](items []E, name func(E) string) []string {
	var names []string
	for _, item := range items {
		names = append(names, name(item))
	}
	slices.Sort(names)
	return names
}
