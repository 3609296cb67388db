package ssh

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// world is a home folder, a key that servers accept, and a pool.
type world struct {
	*testing.T
	pool    *Pool
	key     ed25519.PrivateKey
	keyFile string
}

func newWorld(t *testing.T) *world {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	usual := systemConfig
	t.Cleanup(func() { systemConfig = usual })
	systemConfig = inHome("etc/ssh_config")
	w := &world{T: t, pool: NewPool(nil), key: newKey()}
	t.Cleanup(func() { _ = w.pool.Close() })
	w.keyFile = w.writeKey("key", w.key, "")
	return w
}

func newKey() ed25519.PrivateKey { return must2(ed25519.GenerateKey(nil)) }

func signerOf(key ed25519.PrivateKey) ssh.Signer { return must(ssh.NewSignerFromKey(key)) }

func publicLine(key ssh.PublicKey) string { return string(ssh.MarshalAuthorizedKey(key)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func must2[A, B any](_ A, value B, err error) B { return must(value, err) }

func (w *world) write(name, text string) string {
	file := inHome(name)
	require.NoError(w, os.MkdirAll(filepath.Dir(file), 0o700))
	require.NoError(w, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func (w *world) writeKey(name string, key ed25519.PrivateKey, passphrase string) string {
	block := must(ssh.MarshalPrivateKey(key, ""))
	if passphrase != "" {
		block = must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))
	}
	return w.write(name, string(pem.EncodeToMemory(block)))
}

func (w *world) startAgent(keys ...agent.AddedKey) {
	keyring := agent.NewKeyring()
	for _, key := range keys {
		require.NoError(w, keyring.Add(key))
	}
	// A socket's path must be short, which a test's own folder may not be.
	dir := must(os.MkdirTemp("", "agent"))
	w.Cleanup(func() { _ = os.RemoveAll(dir) })
	w.Setenv("SSH_AUTH_SOCK", dir+"/s")
	w.listen("unix", dir+"/s", func(conn net.Conn) { _ = agent.ServeAgent(keyring, conn) })
}

func (w *world) listen(network, address string, serve func(net.Conn)) net.Listener {
	listener := must(net.Listen(network, address))
	ctx := w.Context()
	w.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener
}

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// server is an SSH server on loopback that admits user rke and forwards TCP.
type server struct {
	port     int
	hostKeys atomic.Pointer[[]ssh.Signer]
	// resets is how many more connections are dropped before the handshake.
	resets                 atomic.Int32
	accepted, logins, open atomic.Int32
	lastClient             atomic.Pointer[net.TCPAddr]
	// era is raised to make all existing connections fall silent.
	era atomic.Int32
	// beforeLogin, if set, is called during each handshake.
	beforeLogin atomic.Pointer[func()]
}

func (w *world) server() *server { return w.serverOn("127.0.0.1") }

func (w *world) serverOn(loopback string) *server {
	s := &server{}
	s.useHostKeys(signerOf(newKey()))
	s.port = portOf(w.listen("tcp", net.JoinHostPort(loopback, "0"), func(conn net.Conn) { s.serve(w, conn) }))
	return s
}

func (s *server) useHostKeys(keys ...ssh.Signer) { s.hostKeys.Store(&keys) }

func (s *server) hostKey() ssh.PublicKey { return (*s.hostKeys.Load())[0].PublicKey() }

func (s *server) name() string { return "[127.0.0.1]:" + strconv.Itoa(s.port) }

func (s *server) serve(w *world, conn net.Conn) {
	s.accepted.Add(1)
	s.lastClient.Store(conn.RemoteAddr().(*net.TCPAddr))
	if s.resets.Add(-1) >= 0 {
		return
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(meta ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if hook := s.beforeLogin.Load(); hook != nil {
			(*hook)()
		}
		if meta.User() != "rke" || !sameKey(withoutCertificate(key), signerOf(w.key).PublicKey()) {
			return nil, errors.New("refused")
		}
		return nil, nil
	}}
	for _, key := range *s.hostKeys.Load() {
		config.AddHostKey(key)
	}
	_, channels, requests, err := ssh.NewServerConn(mutable{conn, s, s.era.Load()}, config)
	if err != nil {
		return
	}
	s.logins.Add(1)
	s.open.Add(1)
	defer s.open.Add(-1)
	go ssh.DiscardRequests(requests)
	for request := range channels {
		go forward(request)
	}
}

func forward(request ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	if ssh.Unmarshal(request.ExtraData(), &to) != nil || !net.ParseIP(to.Host).IsLoopback() {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	upstream, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	defer upstream.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(channel, upstream)
		_ = channel.Close()
	}()
	_, _ = io.Copy(upstream, channel)
}

// mutable loses what the server writes once its era has passed, as a cut cable would.
type mutable struct {
	net.Conn
	server *server
	era    int32
}

func (m mutable) Write(p []byte) (int, error) {
	if m.server.era.Load() != m.era {
		return len(p), nil
	}
	return m.Conn.Write(p)
}

func (w *world) access(s *server) facts.Access {
	return facts.Access{Address: "127.0.0.1", SSH: spec.SSH{
		User: "rke", Port: s.port, KeyFile: w.keyFile, KnownHosts: inHome("known"),
		HostKeys: spec.HostKeysAcceptNew, Timeout: spec.Duration(time.Minute),
	}}
}

func (w *world) through(bastion, node *server) facts.Access {
	access := w.access(node)
	access.SSH.Bastion = &spec.Bastion{Address: "127.0.0.1", Port: bastion.port}
	return access
}

func check(ctx context.Context, conn *Conn) error { return conn.Check(ctx) }

func (w *world) login(access facts.Access) error { return w.pool.Fresh(w.Context(), access, check) }

func (w *world) loginAll(hosts ...facts.Access) error {
	errs := make([]error, len(hosts))
	var group sync.WaitGroup
	for i, access := range hosts {
		group.Go(func() { errs[i] = w.login(access) })
	}
	group.Wait()
	return errors.Join(errs...)
}

// explanation is a Problem that a test has checked, and so is no longer an error.
type explanation spec.Problem

func (w *world) refusal(err error, code spec.Code) explanation {
	w.Helper()
	var problem spec.Problem
	require.ErrorAs(w, err, &problem)
	require.Equal(w, code, problem.Code, problem.Message)
	require.NotEmpty(w, problem.Fix)
	return explanation(problem)
}

func certify(ca ssh.Signer, key ssh.PublicKey, kind uint32, principal string, life time.Duration) *ssh.Certificate {
	cert := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: uint64(time.Now().Add(life).Unix())}
	return must(cert, cert.SignCert(rand.Reader, ca))
}
