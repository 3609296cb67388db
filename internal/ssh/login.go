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

	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/remote"
)

const (
	// maxHandshakes caps the logins under way through one bastion.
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
	if h.via == nil {
		return p.connect(ctx, nil, h, hostKey)
	}
	via, err := p.bastion(ctx, h.via)
	if err != nil {
		return nil, err
	}
	defer p.release(via)
	defer via.watch()()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case via.handshakes <- struct{}{}:
	}
	freeSlot := sync.OnceFunc(func() { <-via.handshakes })
	defer freeSlot()
	defer time.AfterFunc(slotLimit, freeSlot).Stop()

	conn, err := p.connect(ctx, via, h, hostKey)
	if err != nil && via.Check(ctx) != nil && ctx.Err() == nil {
		return nil, resetError{via.lost()}
	}
	return conn, err
}

func (p *Pool) connect(ctx context.Context, via *Conn, h *hop, hostKey string) (*Conn, error) {
	texts, err := p.fetchInline(ctx, h.identity)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	keys := p.credentials(ctx, h.identity, texts)
	if len(keys.offers) == 0 {
		return nil, h.noKey(keys)
	}
	known, err := h.trust.load()
	if err != nil {
		return nil, err
	}

	conn := &Conn{hop: h, via: via, handshakes: make(chan struct{}, maxHandshakes)}
	socket, err := conn.open(ctx, p.lifetime)
	if err != nil {
		if remote.Prohibited(err) {
			via.Retire()
		}
		return nil, h.unreachable(ctx, err)
	}
	stopTimeout := context.AfterFunc(ctx, func() { conn.end(errSilent) })
	err = conn.handshake(socket, keys, known, hostKey)
	if !stopTimeout() && err == nil {
		err = ctx.Err()
	}
	if err != nil {
		conn.end(err)
		return nil, h.handshakeFailed(ctx, keys, err)
	}
	p.keep(conn)
	return conn, nil
}

// open makes the connection that the handshake runs over, and ties it to c's lifetime.
func (c *Conn) open(ctx, parent context.Context) (net.Conn, error) {
	var socket net.Conn
	if c.via == nil {
		tcp, err := new(net.Dialer).DialContext(ctx, c.hop.network, c.hop.address())
		if err != nil {
			return nil, err
		}
		socket, c.IP = tcp, tcp.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	} else {
		channel, err := c.via.Dial(ctx, "tcp", c.hop.address())
		if err != nil {
			return nil, err
		}
		socket, parent = detach(channel), c.via.lifetime
		c.IP, _ = netip.ParseAddr(c.hop.host)
		c.Notes = slices.Clone(c.via.Notes)
	}
	c.lifetime, c.end = context.WithCancelCause(parent)
	context.AfterFunc(c.lifetime, func() { _ = socket.Close() })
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

func (c *Conn) handshake(socket net.Conn, keys *credentials, known records, pinned string) error {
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
		if err := h.checkHostKey(known, key); err != nil {
			return err
		}
		c.HostKey, pinned = got, got
		return nil
	}
	conn, channels, requests, err := ssh.NewClientConn(socket, h.address(), &ssh.ClientConfig{
		User:              h.user,
		AuthCallback:      keys.next,
		HostKeyCallback:   checkHost,
		HostKeyAlgorithms: known.algorithms(),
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
