// Package ssh logs in to hosts as the ssh command would, and keeps one
// connection to each, so that a whole run logs in to a node only once.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// idleLimit is longer than the longest usual gap between two steps on a node: the
// wait for Rancher to remove the cluster.
const idleLimit = time.Hour

// maxKeptConns bounds memory: a connection that has served a purge holds about half a megabyte.
// A larger cluster's nodes log in once for each step.
const maxKeptConns = 128

var errClosed = errors.New("the connection was closed")

// Pool holds the connections to nodes and bastions. It is safe for concurrent use.
type Pool struct {
	lifetime   context.Context
	end        context.CancelCauseFunc
	maxIdle    time.Duration
	maxKept    int
	unlocked   sync.Map // the ssh.Signer of each key file whose passphrase was given
	readInline InlineReader
	bastions   singleflight.Group
	configs    configCache
	early      sync.Map // by earlyKey, the outcome of each early login that no Fresh has taken
	// proxyStarts are the logins under way through a proxy command.
	proxyStarts chan struct{}

	mu    sync.Mutex
	conns map[string]*Conn // by hop.key
}

// InlineReader returns the text of a key, a certificate or a facts.SSHArgs that is written in a source, such as cluster.yml.
type InlineReader func(context.Context, facts.Inline) (string, error)

// NewPool returns an empty pool. readInline may be nil if no node comes from a source.
func NewPool(readInline InlineReader) *Pool {
	lifetime, end := context.WithCancelCause(context.Background())
	return &Pool{
		lifetime: lifetime, end: end, readInline: readInline, maxIdle: idleLimit, maxKept: maxKeptConns,
		conns: map[string]*Conn{}, proxyStarts: make(chan struct{}, maxHandshakes),
	}
}

// Close ends every connection, also those in use.
func (p *Pool) Close() error {
	p.end(errClosed)
	return nil
}

// Work is something done on a host. Its context ends when the connection does.
type Work func(context.Context, *Conn) error

// Fresh logs in again, does the work, and keeps the connection for Reuse.
func (p *Pool) Fresh(ctx context.Context, access facts.Access, work Work) error {
	conn, err := p.freshLogin(ctx, access)
	if err != nil {
		return err
	}
	defer p.leave(conn)
	return conn.do(ctx, work)
}

// Reuse does the work on the host whose key has the given fingerprint, over the
// kept connection if there is one. If that one is dead, the work starts
// again on a new one, so it must be safe to repeat.
func (p *Pool) Reuse(ctx context.Context, access facts.Access, hostKey string, work Work) error {
	began := time.Now()
	node, err := p.route(ctx, access, time.Time{})
	if err != nil {
		return err
	}
	if conn := p.take(node); conn != nil {
		defer p.leave(conn)
		if conn.HostKey != hostKey {
			return node.keyNotPinned(hostKey, conn.HostKey)
		}
		if err := conn.do(ctx, work); err == nil || ctx.Err() != nil || conn.lifetime.Err() == nil {
			return err
		}
	}
	if hostKey == "" {
		return errors.New("no host key is pinned for this host")
	}
	conn, err := p.routeAndLogin(ctx, access, began, hostKey)
	if err != nil {
		return err
	}
	defer p.leave(conn)
	return conn.do(ctx, work)
}

// routeAndLogin has any `Match exec` run again, as ssh would: it may renew a certificate, or find another network.
func (p *Pool) routeAndLogin(ctx context.Context, access facts.Access, began time.Time, hostKey string) (*Conn, error) {
	node, err := p.route(ctx, access, began)
	if err != nil {
		return nil, err
	}
	return p.login(ctx, node, hostKey)
}

// take returns the kept connection to h, held for the caller, or nil.
func (p *Pool) take(h *hop) *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	conn := p.conns[h.key()]
	if conn == nil || conn.lifetime.Err() != nil || conn.retired.Load() {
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
	context.AfterFunc(conn.lifetime, func() { p.forget(conn) })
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

// bastion returns the shared connection to a jump host, held for the caller.
func (p *Pool) bastion(ctx context.Context, h *hop) (*Conn, error) {
	keys := fmt.Sprint(h.identity.bySource())
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case result := <-p.bastions.DoChan(h.key(), func() (any, error) { return p.share(h, keys) }):
			login := result.Val.(sharedLogin)
			if result.Err == nil {
				p.hold(login.conn)
				return login.conn, nil
			}
			// If the login failed with another node's key, try again with this node's.
			if login.keys == keys || !fault.Is(result.Err, spec.CodeSSHLogin, spec.CodeSSHKey) {
				return nil, result.Err
			}
		}
	}
}

// sharedLogin is a login on a bastion, and the keys that it was tried with.
type sharedLogin struct {
	conn *Conn
	keys string
}

// share logs in to a bastion, unless there is a connection to it already.
func (p *Pool) share(h *hop, keys string) (login sharedLogin, err error) {
	if login = (sharedLogin{p.take(h), keys}); login.conn == nil {
		// Many nodes wait for this login, so it must outlive the first of them.
		if login.conn, err = p.login(p.lifetime, h, ""); err != nil {
			return login, err
		}
	}
	p.release(login.conn)
	return login, nil
}
