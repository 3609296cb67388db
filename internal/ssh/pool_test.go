package ssh

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// shortTimeout is for tests that wait it out, yet must log in within it on a busy machine.
const shortTimeout = spec.Duration(2 * time.Second)

func (w *world) reuse(access facts.Access, s *server, work Work) error {
	return w.pool.Reuse(w.Context(), access, fingerprint(s.hostKey()), work)
}

func (w *world) awaitOpen(s *server, want int32) {
	w.Helper()
	require.Eventually(w, func() bool { return s.open.Load() == want }, time.Minute, 5*time.Millisecond)
}

func TestOneLoginServesEveryStepAndFreshReplacesIt(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	require.NoError(t, w.login(w.access(s)))
	require.NoError(t, w.reuse(w.access(s), s, check))
	require.ErrorIs(t, w.reuse(w.access(s), s, func(context.Context, *Conn) error { return assert.AnError }), assert.AnError)
	require.NoError(t, w.reuse(w.access(s), s, check))
	assert.EqualValues(t, 1, s.logins.Load())

	require.NoError(t, w.login(w.access(s)))
	assert.EqualValues(t, 2, s.logins.Load())
	w.awaitOpen(s, 1)
	require.NoError(t, w.pool.Close())
	w.awaitOpen(s, 0)
}

func TestFreshLoginSparesAConnectionInUse(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	require.NoError(t, w.pool.Fresh(t.Context(), w.access(s), func(ctx context.Context, conn *Conn) error {
		require.NoError(t, w.login(w.access(s)))
		return conn.Check(ctx)
	}))
	w.awaitOpen(s, 1)
}

func TestIdleConnectionsCloseAndTheirBastionAfterThem(t *testing.T) {
	w := newWorld(t)
	w.pool.maxIdle = 200 * time.Millisecond
	bastion, node := w.server(), w.server()
	require.NoError(t, w.pool.Fresh(t.Context(), w.through(bastion, node), func(ctx context.Context, conn *Conn) error {
		time.Sleep(2 * w.pool.maxIdle)
		return conn.Check(ctx)
	}))
	w.awaitOpen(node, 0)
	w.awaitOpen(bastion, 0)
}

func TestAFullPoolKeepsNoMoreNodesAndStillSharesTheBastion(t *testing.T) {
	w := newWorld(t)
	w.pool.maxKept = 2
	bastion, kept, extra := w.server(), w.server(), w.server()
	require.NoError(t, w.login(w.through(bastion, kept)))
	require.NoError(t, w.login(w.through(bastion, extra)))
	w.awaitOpen(extra, 0)
	w.awaitOpen(kept, 1)
	require.NoError(t, w.reuse(w.through(bastion, extra), extra, check))
	assert.EqualValues(t, 1, bastion.logins.Load())
}

func TestSilentConnectionIsReplaced(t *testing.T) {
	for _, silent := range []string{"node", "bastion"} {
		t.Run(silent, func(t *testing.T) {
			w := newWorld(t)
			servers := map[string]*server{"bastion": w.server(), "node": w.server()}
			access := w.through(servers["bastion"], servers["node"])
			access.SSH.Timeout = shortTimeout
			require.NoError(t, w.login(access))
			servers[silent].era.Add(1)
			require.NoError(t, w.reuse(access, servers["node"], check))
			assert.EqualValues(t, 2, servers[silent].logins.Load())
		})
	}
}

func TestSilenceMidCallEndsTheWorkButSlownessDoesNot(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	access := w.access(s)
	access.SSH.Timeout = shortTimeout
	err := w.pool.Fresh(t.Context(), access, func(ctx context.Context, _ *Conn) error {
		time.Sleep(time.Duration(shortTimeout) * 5 / 4)
		require.NoError(t, ctx.Err())
		s.era.Add(1)
		<-ctx.Done()
		return ctx.Err()
	})
	w.refusal(err, spec.CodeSSHTimeout)
}

func TestAnotherHostIsRefusedBeforeAnyKeyIsOfferedOrRecorded(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	approved := fingerprint(signerOf(newKey()).PublicKey())
	w.refusal(w.pool.Reuse(t.Context(), w.access(s), approved, check), spec.CodeIdentityChanged)
	assert.Zero(t, s.logins.Load())
	assert.NoFileExists(t, inHome("known"))

	require.NoError(t, w.login(w.access(s)))
	w.refusal(w.pool.Reuse(t.Context(), w.access(s), approved, check), spec.CodeIdentityChanged)
}

func TestUnreachableHostsAreToldApart(t *testing.T) {
	w := newWorld(t)
	closed := w.listen("tcp", "127.0.0.1:0", nil)
	mute := w.listen("tcp", "127.0.0.1:0", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	bastion := w.server()
	require.NoError(t, closed.Close())

	access := w.access(&server{port: portOf(closed)})
	w.refusal(w.login(access), spec.CodeSSHRefused)
	access.Address = "no..name" // malformed, so no resolver is asked
	w.refusal(w.login(access), spec.CodeSSHNameNotFound)
	access = w.access(&server{port: portOf(mute)})
	access.SSH.Timeout = spec.Duration(100 * time.Millisecond)
	w.refusal(w.login(access), spec.CodeSSHTimeout)

	problem := w.refusal(w.login(w.through(&server{port: portOf(closed)}, bastion)), spec.CodeSSHRefused)
	assert.Equal(t, fmt.Sprintf("bastion 127.0.0.1:%d refused the connection", portOf(closed)), problem.Message)
	problem = w.refusal(w.login(w.through(bastion, &server{port: portOf(closed)})), spec.CodeSSHRefused)
	assert.Equal(t, fmt.Sprintf("127.0.0.1:%d (through 127.0.0.1:%d) refused the connection", portOf(closed), bastion.port), problem.Message)
	access = w.through(bastion, bastion)
	access.Address = "localhost"
	w.refusal(w.login(access), spec.CodeSSHForwarding)
}

func TestCancellingEndsAHandshake(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	mute := w.listen("tcp", "127.0.0.1:0", func(conn net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, conn)
	})
	require.ErrorIs(t, w.pool.Fresh(ctx, w.access(&server{port: portOf(mute)}), check), context.Canceled)
}

func TestResetsAreRetriedButRefusedLoginsAreNot(t *testing.T) {
	w := newWorld(t)
	bastion, node := w.server(), w.server()
	bastion.resets.Store(2)
	node.resets.Store(2)
	access := w.through(bastion, node)
	require.NoError(t, w.login(access))
	assert.EqualValues(t, 3, node.accepted.Load())

	access.SSH.User, access.SSH.Bastion.User = "nobody", "rke"
	assert.Contains(t, w.refusal(w.login(access), spec.CodeSSHLogin).Message, "refused user nobody with "+w.keyFile)
	assert.EqualValues(t, 4, node.accepted.Load())

	node.resets.Store(1000)
	w.refusal(w.login(access), spec.CodeSSHConnection)
	assert.EqualValues(t, 4+maxAttempts, node.accepted.Load())
}

func TestNodesShareOneBastionLoginAndTakeTurns(t *testing.T) {
	w := newWorld(t)
	bastion := w.server()
	var arrived atomic.Int32
	proceed := make(chan struct{})
	hold := func() {
		arrived.Add(1)
		<-proceed
	}
	var hosts []facts.Access
	for range 2 * maxHandshakes {
		node := w.server()
		node.beforeLogin.Store(&hold)
		hosts = append(hosts, w.through(bastion, node))
	}
	start, done := time.Now(), make(chan error)
	go func() { done <- w.loginAll(hosts...) }()
	// Hosts that hang give up their turn, but no sooner than slotLimit.
	require.Eventually(t, func() bool { return arrived.Load() > maxHandshakes }, time.Minute, time.Millisecond)
	assert.GreaterOrEqual(t, time.Since(start), slotLimit)
	close(proceed)
	require.NoError(t, <-done)
	assert.EqualValues(t, 1, bastion.logins.Load())
}

func TestChainOfJumpsFromConfigAlone(t *testing.T) {
	w := newWorld(t)
	outer, inner, node := w.server(), w.server(), w.server()
	w.write(".ssh/config", fmt.Sprintf(`
Host worker
  Port %d
  ProxyJump outer,inner:%d
Host outer
  Port %d
Host *
  HostName 127.0.0.1
  User rke
  IdentityFile ~/key
  StrictHostKeyChecking accept-new
`, node.port, inner.port, outer.port))
	require.NoError(t, w.login(facts.Access{Address: "worker"}))
	for _, s := range []*server{outer, inner, node} {
		assert.EqualValues(t, 1, s.logins.Load())
		assert.Contains(t, must(readText(inHome(".ssh/known_hosts"))), ":"+strconv.Itoa(s.port)+" "+publicLine(s.hostKey()))
	}
}

func TestNodesWithDifferentKeyFilesShareOneBastionLogin(t *testing.T) {
	w := newWorld(t)
	bastion := w.server()
	var hosts []facts.Access
	for i := range 3 {
		access := w.through(bastion, w.server())
		access.SSH.KeyFile = w.writeKey(fmt.Sprint("key", i), w.key, "")
		hosts = append(hosts, access)
	}
	require.NoError(t, w.loginAll(hosts...))
	assert.EqualValues(t, 1, bastion.logins.Load())
}

func TestANodeIsNotRefusedAtTheBastionForAnothersKey(t *testing.T) {
	w := newWorld(t)
	bastion := w.server()
	good, bad := w.through(bastion, w.server()), w.through(bastion, w.server())
	bad.SSH.KeyFile = w.writeKey("other", newKey(), "")
	joined := make(chan error, 1)
	join := sync.OnceFunc(func() {
		go func() { joined <- w.login(good) }()
		time.Sleep(100 * time.Millisecond) // for it to wait on the login under way; if it is late, it passes anyway
	})
	bastion.beforeLogin.Store(&join)
	w.refusal(w.login(bad), spec.CodeSSHLogin)
	require.NoError(t, <-joined)
	assert.EqualValues(t, 2, bastion.accepted.Load())
}

func TestIPv6OnBothHops(t *testing.T) {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		tools.Unavailable(t, fmt.Errorf("give loopback the address ::1: %w", err))
	}
	require.NoError(t, probe.Close())
	w := newWorld(t)
	bastion, node := w.serverOn("::1"), w.serverOn("::1")
	access := w.through(bastion, node)
	access.Address, access.SSH.Bastion.Address, access.SSH.HostKeys = "0:0::1", "[::1]", spec.HostKeysStrict
	w.write("known", fmt.Sprintf("[::1]:%d %s[::1]:%d %s", bastion.port, publicLine(bastion.hostKey()), node.port, publicLine(node.hostKey())))
	require.NoError(t, w.login(access))
	assert.EqualValues(t, 1, bastion.logins.Load())
	assert.EqualValues(t, 1, node.logins.Load())
}
