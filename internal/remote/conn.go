// Package remote is how the system packages use a host without knowing what connects to it: a small
// connection interface, which package ssh implements, and the one protocol for running shell scripts there.
package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Conn is a login on one host.
type Conn interface {
	Info() Info
	// Dial connects from the host to a "tcp" address or a "unix" socket. A refusal is a RefusedError.
	Dial(ctx context.Context, network, address string) (net.Conn, error)
	// Output feeds a script to sh, and returns what it printed. An account without a shell is no error.
	// heard is shown the output as it arrives.
	Output(ctx context.Context, script string, heard func(output []byte)) (string, error)
	// Shell feeds a script to sh, and returns its exit status. The input stays open until ctx or the connection ends.
	Shell(ctx context.Context, script string, output io.Writer) (status int, err error)
	// Interact starts sh, and returns its input and output.
	Interact() (io.ReadWriteCloser, error)
	// Check fails if the connection is dead.
	Check(ctx context.Context) error
	// Retire makes the next work on this host log in again.
	Retire()
	// Cache holds values for as long as the connection lives.
	Cache() *sync.Map
}

// Info describes a login.
type Info struct {
	User, HostKey string
	// IP is where the address led, if that is known.
	IP netip.Addr
	// Timeout is how long the host may take to answer.
	Timeout time.Duration
	// Notes are warnings about the login, for the plan.
	Notes []string
}

// Work is something done on a host. Its context ends when the connection does.
type Work func(context.Context, Conn) error

// Pool keeps one connection to each host.
type Pool interface {
	// Fresh logs in anew, does the work, and keeps the connection.
	Fresh(ctx context.Context, access facts.Access, work Work) error
	// Reuse does the work on the host that has this key. If the kept connection is dead, it repeats the work on a new one.
	Reuse(ctx context.Context, access facts.Access, hostKey string, work Work) error
}

// RefusedError is the host's refusal of a Dial.
type RefusedError struct {
	Reason string
	// ByPolicy is set if the host said that it does not forward connections.
	ByPolicy bool
}

func (e RefusedError) Error() string { return e.Reason }

// Prohibited reports whether a Dial failed because the host does not forward connections.
func Prohibited(err error) bool {
	refusal, _ := errors.AsType[RefusedError](err)
	return refusal.ByPolicy
}

// Probe returns nil if something accepts connections at an address, as the host sees it.
func Probe(ctx context.Context, conn Conn, network, address string) error {
	ctx, cancel := context.WithTimeout(ctx, conn.Info().Timeout)
	defer cancel()
	socket, err := conn.Dial(ctx, network, address)
	if err == nil {
		_ = socket.Close() // nothing was sent
	}
	return err
}

// WorkTimeout is how long a host may take over a request that makes it work, such as a listing.
func WorkTimeout(conn Conn) time.Duration { return 3 * conn.Info().Timeout }

// ForwardingDisabled is the problem of an sshd that does not forward connections.
func ForwardingDisabled(message string) error {
	return spec.Problem{
		Code:    spec.CodeSSHForwarding,
		Message: message,
		Fix: "in the host's /etc/ssh/sshd_config set `AllowTcpForwarding yes` and `AllowStreamLocalForwarding yes`, then reload sshd; " +
			"DisableForwarding, PermitOpen and a key's restrict or no-port-forwarding option also turn it off",
	}
}
