package ssh

import (
	"context"
	"errors"
	"net"
	"time"
)

// A connection is checked ten times per timeout. It is ended one check early, so that
// the error names a silent bastion, and not a node behind it.
const (
	checksPerTimeout = 10
	maxSilentChecks  = checksPerTimeout - 1
)

var errSilent = errors.New("the host stopped answering")

// watch ends the connection if the host, or a bastion on the way, stops answering
// before stop is called. A slow command is not silence: sshd still answers keepalives.
func (c *Conn) watch() (stop func()) {
	ctx, stop := context.WithCancel(c.lifetime)
	for conn := c; conn != nil; conn = conn.via {
		go conn.endWhenSilent(ctx)
	}
	return stop
}

// endWhenSilent counts checks rather than time, so that a pause of this process
// does not look like a silent host.
func (c *Conn) endWhenSilent(ctx context.Context) {
	ticker := time.NewTicker(max(c.hop.timeout/checksPerTimeout, time.Millisecond))
	defer ticker.Stop()
	for lastReads, silent := c.reads.Load(), 0; silent < maxSilentChecks; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if reads := c.reads.Load(); reads != lastReads {
			lastReads, silent = reads, 0
			continue
		}
		silent++
		if c.pinging.CompareAndSwap(false, true) {
			go func() {
				_ = c.ping()
				c.pinging.Store(false)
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
	_, err := await(ctx, func() (struct{}, error) { return struct{}{}, c.ping() })
	return err
}

// countingConn tells its Conn whenever bytes arrive.
type countingConn struct {
	net.Conn
	owner *Conn
}

func (c countingConn) Read(p []byte) (int, error) {
	defer c.owner.reads.Add(1)
	return c.Conn.Read(p)
}
