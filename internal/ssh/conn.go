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
)

// Conn is a login on one host.
type Conn struct {
	// HostKey is the SHA256 fingerprint of the key that the host proved it has.
	HostKey string
	// IP is where the address led. It is not valid for a name that a bastion resolved.
	IP netip.Addr
	// Notes warn of certificates on the route that are about to lapse.
	Notes []string

	hop    *hop
	via    *Conn
	client *ssh.Client
	life   context.Context
	end    context.CancelCauseFunc

	reads      atomic.Uint64 // grows whenever the host is heard from
	asking     atomic.Bool   // a keepalive is under way
	retired    atomic.Bool
	handshakes chan struct{} // the logins under way through this host
	memos      sync.Map

	users int // guarded by Pool.mu
	idle  *time.Timer
}

// Retire makes the next work on this host log in again. A login keeps the groups
// and the sshd settings that it began with, so it would never see them mended.
func (c *Conn) Retire() { c.retired.Store(true) }

// Dial connects from the host to a "tcp" address or a "unix" socket.
func (c *Conn) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.client.DialContext(ctx, network, address)
}

// Rejected reports whether err is sshd's refusal of a Dial.
func Rejected(err error) bool {
	_, ok := errors.AsType[*ssh.OpenChannelError](err)
	return ok
}

// Prohibited reports whether sshd gave its own policy as the reason for refusing a Dial.
func Prohibited(err error) bool {
	rejection, ok := errors.AsType[*ssh.OpenChannelError](err)
	return ok && rejection.Reason == ssh.Prohibited
}

// do runs work under watch, and blames the connection if that is what failed.
func (c *Conn) do(ctx context.Context, work Work) error {
	defer c.watch()()
	workCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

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
	if c.via != nil && c.via.life.Err() != nil {
		return c.via.lost()
	}
	return c.hop.dropped(context.Cause(c.life))
}
