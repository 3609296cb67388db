package ssh

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

const (
	// maxHandshakes caps the logins under way through one bastion, or through proxy commands.
	maxHandshakes = 10
	// slotLimit is how long a login counts against that cap. Without it, dead
	// hosts would wait out their timeouts one batch after another.
	slotLimit = time.Second

	// A busy sshd drops connections before the login (MaxStartups). These
	// attempts span about three seconds.
	maxAttempts = 8
	firstPause  = 50 * time.Millisecond
	maxPause    = time.Second
)

// resetError marks a connection that was dropped before any key was offered,
// so that trying again cannot count as a failed login.
type resetError struct{ error }

// login connects to h and keeps the connection, held for the caller. If hostKey
// is set, a host with any other key is refused.
func (p *Pool) login(ctx context.Context, h *hop, hostKey string) (*Conn, error) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(2*pause, maxPause) {
		conn, err := p.attempt(ctx, h, hostKey)
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		reset, ok := errors.AsType[resetError](err)
		if !ok {
			return conn, err
		}
		if attempt == maxAttempts {
			return nil, reset.error
		}
		if err := poll.Sleep(ctx, pause/2+rand.N(pause)); err != nil {
			return nil, err
		}
	}
}

func (p *Pool) attempt(ctx context.Context, h *hop, hostKey string) (*Conn, error) {
	if h.proxied() {
		freeSlot, err := takeSlot(ctx, p.proxyStarts)
		if err != nil {
			return nil, err
		}
		defer freeSlot()
	}
	if h.via == nil {
		return p.connect(ctx, nil, h, hostKey)
	}
	via, err := p.bastion(ctx, h.via)
	if err != nil {
		return nil, err
	}
	defer p.release(via)
	defer via.watch()()
	freeSlot, err := takeSlot(ctx, via.handshakes)
	if err != nil {
		return nil, err
	}
	defer freeSlot()

	conn, err := p.connect(ctx, via, h, hostKey)
	if err != nil && via.Check(ctx) != nil && ctx.Err() == nil {
		return nil, resetError{via.lost()}
	}
	return conn, err
}

// takeSlot waits for a turn, which ends after slotLimit if it is not freed before.
func takeSlot(ctx context.Context, slots chan struct{}) (free func(), err error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case slots <- struct{}{}:
	}
	free = sync.OnceFunc(func() { <-slots })
	time.AfterFunc(slotLimit, free)
	return free, nil
}

func (p *Pool) connect(ctx context.Context, via *Conn, h *hop, hostKey string) (*Conn, error) {
	texts, err := p.fetchInline(ctx, h.identity)
	if err != nil {
		return nil, err
	}
	script, err := h.tokens.forShell("ProxyCommand", h.proxy.script)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	keys := &credentials{}
	gatherKeys := sync.OnceValue(func() error {
		if *keys = *p.credentials(ctx, h.identity, texts); len(keys.offers) == 0 {
			return h.noKey(keys)
		}
		return nil
	})
	// A proxy may issue the key or its certificate as it starts, so its keys are gathered only when the host asks for one.
	if !h.proxied() {
		if err := gatherKeys(); err != nil {
			return nil, err
		}
	}
	known, err := h.trust.load()
	if err != nil {
		return nil, err
	}
	listed, err := h.askKnownHosts(ctx, nil)
	if err != nil {
		return nil, err
	}

	conn := &Conn{hop: h, via: via, handshakes: make(chan struct{}, maxHandshakes)}
	if h.proxied() {
		if conn.proxy, err = startProxy(script, h.dir); err != nil {
			return nil, fault.New(spec.CodeSSHConfig, "check that $SHELL names a shell", "cannot start the ProxyCommand for %s: %v", h, err)
		}
	}
	socket, err := conn.open(ctx, p.lifetime)
	if err != nil && h.proxied() {
		defer conn.proxy.stop()
		return nil, h.proxyFailed(conn.proxy, ctx.Err() != nil)
	} else if err != nil {
		if remote.Prohibited(err) {
			via.Retire()
		}
		return nil, h.unreachable(ctx, err)
	}
	stopTimeout := context.AfterFunc(ctx, func() { conn.end(errSilent) })
	err = conn.handshake(ctx, socket, keys, gatherKeys, known, slices.Concat(known, listed).algorithms(), hostKey)
	if !stopTimeout() && err == nil {
		err = ctx.Err()
	}
	if err != nil {
		defer conn.end(err)
		return nil, conn.explain(ctx, keys, err)
	}
	p.keep(conn)
	return conn, nil
}

// explain blames the proxy for a handshake that timed out or was cut off.
func (c *Conn) explain(ctx context.Context, keys *credentials, err error) error {
	_, named := errors.AsType[spec.Problem](err)
	if c.proxy == nil || named || ctx.Err() == nil && !isReset(err) {
		return c.hop.handshakeFailed(ctx, keys, err)
	}
	problem := c.hop.proxyFailed(c.proxy, ctx.Err() != nil)
	if ctx.Err() == nil && keys.tried == 0 && c.proxy.metBusyServer() {
		return resetError{problem}
	}
	return problem
}

// open makes the connection that the handshake runs over, and ties it to c's lifetime.
func (c *Conn) open(ctx, parent context.Context) (net.Conn, error) {
	var socket net.Conn
	switch {
	case c.proxy != nil:
		c.IP, _ = netip.ParseAddr(c.hop.host)
		if socket = c.proxy.socket; c.hop.proxy.passesSocket {
			var err error
			if socket, err = c.proxy.receiveSocket(ctx); err != nil {
				return nil, err
			}
		}
	case c.via == nil:
		tcp, err := c.hop.dialer().DialContext(ctx, c.hop.network, c.hop.address())
		if err != nil {
			return nil, err
		}
		socket, c.IP = tcp, tcp.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	default:
		channel, err := c.via.Dial(ctx, "tcp", c.hop.address())
		if err != nil {
			return nil, err
		}
		socket, parent = detach(channel), c.via.lifetime
		c.IP, _ = netip.ParseAddr(c.hop.host)
		c.Notes = slices.Clone(c.via.Notes)
	}
	c.lifetime, c.end = context.WithCancelCause(parent)
	context.AfterFunc(c.lifetime, func() {
		_ = socket.Close()
		if c.proxy != nil {
			c.proxy.stop()
		}
	})
	return countingConn{socket, c}, nil
}

// detach returns a connection whose Close ends pending reads at once. Those of
// an SSH channel wait until the other side agrees.
func detach(channel net.Conn) net.Conn {
	near, far := net.Pipe()
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = far.Close()
		_ = channel.Close()
	}
	go relay(far, channel)
	go relay(channel, far)
	return near
}

func (c *Conn) handshake(ctx context.Context, socket net.Conn, keys *credentials, gatherKeys func() error, known records, algorithms []string, pinned string) error {
	h := c.hop
	// The callback runs again at every rekeying, when the key must be the same as the first.
	checkHost := func(_ string, _ net.Addr, key ssh.PublicKey) error {
		got := fingerprint(key)
		switch {
		case c.HostKey == got:
			return nil
		case pinned != "" && pinned != got:
			return h.keyNotPinned(pinned, got)
		}
		if err := h.admit(ctx, known, key); err != nil {
			return err
		}
		c.HostKey, pinned = got, got
		return nil
	}
	nextKey := func(server *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
		if err := gatherKeys(); err != nil {
			return nil, err
		}
		return keys.next(server)
	}
	conn, channels, requests, err := ssh.NewClientConn(socket, h.address(), &ssh.ClientConfig{
		User:              h.user,
		AuthCallback:      nextKey,
		HostKeyCallback:   checkHost,
		HostKeyAlgorithms: algorithms,
	})
	if err != nil {
		return err
	}
	c.client = ssh.NewClient(conn, channels, requests)
	go func() { c.end(c.client.Wait()) }()
	if note := keys.expiryNote(); note != "" {
		c.Notes = append(c.Notes, note)
	}
	return nil
}
