package ssh

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/remote"
)

// Conn is a login on one host.
type Conn struct {
	// HostKey is the SHA256 fingerprint of the key that the host proved it has.
	HostKey string
	// IP is where the address led. It is not valid for a name that a bastion or a proxy resolved.
	IP netip.Addr
	// Notes warn of certificates on the route that are about to expire.
	Notes []string

	hop      *hop
	via      *Conn
	proxy    *proxy
	client   *ssh.Client
	lifetime context.Context
	end      context.CancelCauseFunc

	reads      atomic.Uint64 // counts the reads from the host
	pinging    atomic.Bool   // a keepalive is under way
	retired    atomic.Bool
	handshakes chan struct{} // the logins under way through this host
	cache      sync.Map
	idleShell  atomic.Pointer[scriptShell]

	users int // guarded by Pool.mu
	idle  *time.Timer
}

// Retire makes the next work on this host log in again. A login keeps the groups
// and the sshd settings that it began with, so it would never see a fix to them.
func (c *Conn) Retire() { c.retired.Store(true) }

// Info describes the login.
func (c *Conn) Info() remote.Info {
	return remote.Info{User: c.hop.user, HostKey: c.HostKey, IP: c.IP, Timeout: c.hop.timeout, Notes: c.Notes}
}

// Cache holds values for as long as the connection lasts.
func (c *Conn) Cache() *sync.Map { return &c.cache }

// Dial connects from the host to a "tcp" address or a "unix" socket.
func (c *Conn) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := c.client.DialContext(ctx, network, address)
	if rejection, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return nil, remote.RefusedError{Reason: err.Error(), ByPolicy: rejection.Reason == ssh.Prohibited}
	}
	return socket, err
}

// do runs work with keepalives, and returns the connection's error if that is what failed.
func (c *Conn) do(ctx context.Context, work Work) error {
	defer c.watch()()
	workCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()

	err := work(workCtx, c)
	if err == nil {
		return nil
	}
	alive := c.Check(workCtx) == nil
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !alive:
		return c.lost()
	}
	return err
}

// lost says why the connection ended, naming the first hop that failed.
func (c *Conn) lost() error {
	if c.via != nil && c.via.lifetime.Err() != nil {
		return c.via.lost()
	}
	if c.proxy != nil {
		return c.hop.proxyFailed(c.proxy, errors.Is(context.Cause(c.lifetime), errSilent))
	}
	return c.hop.dropped(context.Cause(c.lifetime))
}

// Remote returns the pool as the other system packages use it.
func (p *Pool) Remote() remote.Pool { return remotePool{p} }

type remotePool struct{ pool *Pool }

func (p remotePool) Fresh(ctx context.Context, access facts.Access, work remote.Work) error {
	return p.pool.Fresh(ctx, access, func(ctx context.Context, c *Conn) error { return work(ctx, c) })
}

func (p remotePool) Reuse(ctx context.Context, access facts.Access, hostKey string, work remote.Work) error {
	return p.pool.Reuse(ctx, access, hostKey, func(ctx context.Context, c *Conn) error { return work(ctx, c) })
}
