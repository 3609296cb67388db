package ssh

import (
	"context"
	"net"
	"sync"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/remote"
)

// Remote returns the pool as the other system packages use it.
func (p *Pool) Remote() remote.Pool { return remotePool{p} }

type remotePool struct{ pool *Pool }

func (p remotePool) Fresh(ctx context.Context, access facts.Access, work remote.Work) error {
	return p.pool.Fresh(ctx, access, func(ctx context.Context, c *Conn) error { return work(ctx, remoteConn{c}) })
}

func (p remotePool) Reuse(ctx context.Context, access facts.Access, hostKey string, work remote.Work) error {
	return p.pool.Reuse(ctx, access, hostKey, func(ctx context.Context, c *Conn) error { return work(ctx, remoteConn{c}) })
}

type remoteConn struct{ *Conn }

func (c remoteConn) Info() remote.Info {
	return remote.Info{User: c.hop.user, HostKey: c.HostKey, IP: c.IP, Timeout: c.hop.timeout, Notes: c.Notes}
}

func (c remoteConn) Cache() *sync.Map { return &c.memos }

func (c remoteConn) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := c.Conn.Dial(ctx, network, address)
	if Rejected(err) {
		return nil, remote.RefusedError{Reason: err.Error(), ByPolicy: Prohibited(err)}
	}
	return socket, err
}
