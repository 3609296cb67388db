package ssh

import (
	"context"
	"errors"
	"net"
	"time"
)

// The watch looks ten times per timeout. It gives up one look early, so that a
// silent bastion is found out before a node behind it takes the blame.
const (
	looksPerTimeout = 10
	maxSilentLooks  = looksPerTimeout - 1
)

var errSilent = errors.New("the host stopped answering")

// watch ends the connection if the host, or a bastion on the way, falls silent
// before stop is called. A slow command is not silence: sshd still answers keepalives.
func (c *Conn) watch() (stop func()) {
	ctx, stop := context.WithCancel(c.life)
	for conn := c; conn != nil; conn = conn.via {
		go conn.endWhenSilent(ctx)
	}
	return stop
}

// endWhenSilent counts looks rather than time, so that a pause of this process
// is not held against the host.
func (c *Conn) endWhenSilent(ctx context.Context) {
	ticker := time.NewTicker(max(c.hop.timeout/looksPerTimeout, time.Millisecond))
	defer ticker.Stop()
	for heard, silent := c.reads.Load(), 0; silent < maxSilentLooks; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if reads := c.reads.Load(); reads != heard {
			heard, silent = reads, 0
			continue
		}
		silent++
		if c.asking.CompareAndSwap(false, true) {
			go func() {
				_ = c.ping()
				c.asking.Store(false)
			}()
		}
	}
	c.end(errSilent)
}

// ping waits for one answer from sshd, and ends the connection if none can come.
func (c *Conn) ping() error {
	_, _, err := c.client.SendRequest("keepalive@openssh.com", true, nil)
	if err != nil {
		c.end(err)
	}
	return err
}

// Check returns nil if the host still answers. It is for use within Work, where
// the wait is bounded.
func (c *Conn) Check(ctx context.Context) error {
	answer := make(chan error, 1)
	go func() { answer <- c.ping() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-answer:
		return err
	}
}

// heardConn tells its Conn whenever bytes arrive.
type heardConn struct {
	net.Conn
	owner *Conn
}

func (h heardConn) Read(p []byte) (int, error) {
	defer h.owner.reads.Add(1)
	return h.Conn.Read(p)
}
