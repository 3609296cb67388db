// Package ssh logs in to hosts as the ssh command would, and keeps one
// connection to each, so that a whole run costs a node one login.
package ssh

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sundown/sundown/internal/facts"
)

// idleLimit outlasts the longest usual gap between two steps on a node: the
// wait for Rancher to remove the cluster.
const idleLimit = time.Hour

// keptLimit bounds memory: a connection that has served a purge holds about half a megabyte.
// A larger cluster's nodes log in once for each step.
const keptLimit = 128

var errClosed = errors.New("the connection was closed")

// Pool holds the connections to nodes and bastions. It is safe for concurrent use.
type Pool struct {
	life     context.Context
	end      context.CancelCauseFunc
	maxIdle  time.Duration
	maxKept  int
	unlocked keyring
	bastions singleflight.Group

	mu    sync.Mutex
	conns map[string]*Conn // by hop.key
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	life, end := context.WithCancelCause(context.Background())
	return &Pool{life: life, end: end, maxIdle: idleLimit, maxKept: keptLimit, conns: map[string]*Conn{}}
}

// Close ends every connection, also those in use.
func (p *Pool) Close() error {
	p.end(errClosed)
	return nil
}

// Work is something done on a host. Its context ends when the connection does.
type Work func(context.Context, *Conn) error

// Fresh logs in anew, does the work, and keeps the connection for Reuse.
func (p *Pool) Fresh(ctx context.Context, access facts.Access, work Work) error {
	node, err := route(access)
	if err != nil {
		return err
	}
	return p.loginAndDo(ctx, node, "", work)
}

// Reuse does the work on the host whose key has the given fingerprint, over the
// kept connection if there is one. Should that prove dead, the work starts
// again on a new one, so it must be safe to repeat.
func (p *Pool) Reuse(ctx context.Context, access facts.Access, hostKey string, work Work) error {
	node, err := route(access)
	if err != nil {
		return err
	}
	if conn := p.take(node); conn != nil {
		defer p.leave(conn)
		if conn.HostKey != hostKey {
			return node.replaced(hostKey, conn.HostKey)
		}
		if err := conn.do(ctx, work); err == nil || ctx.Err() != nil || conn.life.Err() == nil {
			return err
		}
	}
	if hostKey == "" {
		return errors.New("no host key is pinned for this host")
	}
	return p.loginAndDo(ctx, node, hostKey, work)
}

func (p *Pool) loginAndDo(ctx context.Context, node *hop, hostKey string, work Work) error {
	conn, err := p.login(ctx, node, hostKey)
	if err != nil {
		return err
	}
	defer p.leave(conn)
	return conn.do(ctx, work)
}

// take returns the kept connection to h, held for the caller, or nil.
func (p *Pool) take(h *hop) *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn := p.conns[h.key()]
	if conn == nil || conn.life.Err() != nil || conn.retired.Load() {
		return nil
	}
	conn.users++
	return conn
}

func (p *Pool) hold(conn *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.users++
}

// keep adds a new connection, held for the caller, in place of any older one.
// It holds its bastion for as long as it lives.
func (p *Pool) keep(conn *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := conn.hop.key()
	if old := p.conns[key]; old != nil && old.users == 0 {
		old.end(errClosed)
	}
	p.conns[key] = conn
	conn.users = 1
	conn.idle = time.AfterFunc(p.maxIdle, func() { p.expire(conn) })
	if conn.via != nil {
		conn.via.users++
	}
	context.AfterFunc(conn.life, func() { p.forget(conn) })
}

// leave releases a node's connection, and does not keep it if the pool is full.
func (p *Pool) leave(conn *Conn) {
	p.mu.Lock()
	if len(p.conns) > p.maxKept {
		conn.Retire()
	}
	p.mu.Unlock()
	p.release(conn)
}

func (p *Pool) release(conn *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn.users--; conn.users > 0 {
		return
	}
	if p.conns[conn.hop.key()] == conn && !conn.retired.Load() {
		conn.idle.Reset(p.maxIdle)
	} else {
		conn.end(errClosed)
	}
}

func (p *Pool) expire(conn *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn.users == 0 {
		conn.end(errClosed)
	}
}

func (p *Pool) forget(conn *Conn) {
	if conn.via != nil {
		defer p.release(conn.via)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	conn.idle.Stop()
	if key := conn.hop.key(); p.conns[key] == conn {
		delete(p.conns, key)
	}
}
