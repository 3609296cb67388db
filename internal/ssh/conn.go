package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// maxOutput bounds what is read from a script. A large cluster's firewall runs to megabytes.
const maxOutput = 64 << 20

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

// User is the account that is logged in.
func (c *Conn) User() string { return c.hop.user }

// Timeout is how long the host may take to answer.
func (c *Conn) Timeout() time.Duration { return c.hop.timeout }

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

// Memo returns the value that the connection keeps under key, made on first use.
func Memo[T any](c *Conn, key string, create func() (T, error)) (T, error) {
	if kept, ok := c.memos.Load(key); ok {
		return kept.(T), nil
	}
	value, err := create()
	if err == nil {
		c.memos.Store(key, value)
	}
	return value, err
}

// Script runs a POSIX shell script and returns what it printed, whatever its
// exit status. An account that may run no command prints nothing, or a notice.
//
// The script passes through the login shell, which may be csh or fish, as one
// line: it must end its commands with semicolons, and hold no "!" or comment.
func (c *Conn) Script(ctx context.Context, script string, args ...string) (string, error) {
	return c.Feed(ctx, "", script, args...)
}

// Feed is Script with a standard input, which the script need not read.
func (c *Conn) Feed(ctx context.Context, input, script string, args ...string) (string, error) {
	command := "sh -c " + Quote(strings.ReplaceAll(script, "\n", " ")) + " sh"
	for _, arg := range args {
		command += " " + Quote(arg)
	}
	var output []byte
	done := make(chan error, 1)
	go func() {
		var err error
		output, err = c.run(ctx, command, input)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		return string(output), err
	}
}

func (c *Conn) run(ctx context.Context, command, input string) ([]byte, error) {
	session, err := c.client.NewSession()
	if Rejected(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("open a session: %w", err)
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	stdout, err := session.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stdin, err := session.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := session.Start(command); err != nil {
		// Either commands are forbidden or the connection is gone.
		return nil, c.ping()
	}
	go func() {
		_, _ = io.WriteString(stdin, input) // fails if the script ends first
		_ = stdin.Close()
	}()
	output, err := io.ReadAll(io.LimitReader(stdout, maxOutput))
	if err != nil || len(output) == maxOutput {
		return output, err
	}
	err = session.Wait()
	if _, exited := errors.AsType[*ssh.ExitError](err); exited {
		return output, nil
	}
	return output, err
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
