package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// unreachable explains a failure to open a connection to h.
func (h *hop) unreachable(ctx context.Context, err error) error {
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		return problem
	}
	// A bastion reports its own connect error, as text.
	refusal, _ := errors.AsType[remote.RefusedError](err)
	relayed := strings.ToLower(refusal.Reason)
	_, lookup := errors.AsType[*net.DNSError](err)
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case remote.Prohibited(err):
		return fault.New(spec.CodeSSHForwarding, "on the bastion, set `AllowTcpForwarding yes` in /etc/ssh/sshd_config, check PermitOpen and the key's options, and reload sshd",
			"%s does not allow forwarding to %s", h.via, h.address())
	case lookup, strings.Contains(relayed, "name"), strings.Contains(relayed, "no such host"):
		return fault.New(spec.CodeSSHNameNotFound, fmt.Sprintf("check the spelling of %s, or give an IP address", h.host),
			"cannot find the name of %s", h)
	case errors.Is(err, syscall.ECONNREFUSED), strings.Contains(relayed, "refused"):
		return fault.New(spec.CodeSSHRefused, fmt.Sprintf("start sshd there (`sudo systemctl start sshd`), or set %s to the port that it listens on", h.setting("port")),
			"%s refused the connection", h)
	case ctx.Err() != nil, netErr != nil && netErr.Timeout(), strings.Contains(relayed, "timed out"):
		return h.timedOut()
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH),
		strings.Contains(relayed, "no route"), strings.Contains(relayed, "unreachable"):
		return spec.Problem{Code: spec.CodeSSHTimeout, Message: fmt.Sprintf("there is no route to %s", h), Fix: h.downFix()}
	case errors.Is(err, syscall.ECONNRESET):
		return resetError{h.dropped(err)}
	}
	return spec.Problem{Code: spec.CodeSSHConnection, Message: fmt.Sprintf("cannot connect to %s: %v", h, err), Fix: h.downFix()}
}

// handshakeFailed explains a failure between connecting to h and being logged in.
func (h *hop) handshakeFailed(ctx context.Context, keys *credentials, err error) error {
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		return problem
	}
	// x/crypto/ssh has no types for these errors.
	text := strings.ToLower(err.Error())
	switch {
	case ctx.Err() != nil:
		return h.timedOut()
	case strings.Contains(text, "unable to authenticate"), strings.Contains(text, "too many authentication"):
		return h.loginRefused(keys)
	case strings.Contains(text, "agent:"):
		return fault.New(spec.CodeSSHKey, "unlock the agent or confirm its prompt, or set "+h.setting("keyFile"),
			"the SSH agent would not sign the login to %s", h)
	case keys.tried == 0 && isReset(err):
		return resetError{h.dropped(err)}
	}
	return fault.New(spec.CodeSSHConnection, fmt.Sprintf("check that this port is sshd's; `%s` shows more", h.command("ssh -v")),
		"the SSH handshake with %s failed: %v", h, errors.Unwrap(err))
}

func isReset(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func (h *hop) timedOut() error {
	return spec.Problem{Code: spec.CodeSSHTimeout, Message: fmt.Sprintf("%s did not answer within %s", h, h.timeout), Fix: h.downFix()}
}

func (h *hop) downFix() string {
	fix := "check that the host is up and that no firewall is in the way, or raise ssh.timeout"
	if h.bastion {
		return fix
	}
	return fix + "; if it is gone for good, pass --dead " + prose.ShellWord(h.alias)
}

func (h *hop) dropped(cause error) error {
	if errors.Is(cause, errSilent) {
		return h.timedOut()
	}
	return fault.New(spec.CodeSSHConnection, "look in sshd's log there; if it is busy, raise MaxStartups in /etc/ssh/sshd_config",
		"%s dropped the connection", h)
}

func (h *hop) keyNotPinned(pinned, got string) error {
	return fault.New(spec.CodeIdentityChanged, fmt.Sprintf("if the approved host is gone, pass --dead %s; otherwise cancel the run and plan again", prose.ShellWord(h.alias)),
		"%s is not the host that was approved: its key was %s and is now %s", h, pinned, got)
}

func (h *hop) noKey(keys *credentials) error {
	// A node's own address is left out, so that the problem reads the same for all nodes, and is shown once.
	what := "no SSH key"
	if h.bastion {
		what += " for " + h.String()
	}
	if len(keys.unusable) > 0 {
		problem := keys.unusable[0]
		problem.Message = what + ": " + problem.Message
		return problem
	}
	fix := "set " + h.setting("keyFile") + ", or load a key with `ssh-add FILE`; to go without SSH, and leave the hosts as they are, add --skip purge"
	return fault.New(spec.CodeSSHKey, fix, "%s: neither an SSH agent nor ~/.ssh has one", what)
}

// loginRefused names a key or certificate that could not be offered, if there
// is one: it is likelier to be the cause than those that were.
func (h *hop) loginRefused(keys *credentials) error {
	problem := spec.Problem{
		Code:    spec.CodeSSHLogin,
		Message: fmt.Sprintf("%s refused user %s with %s", h, h.user, keys.offered()),
		Fix: fmt.Sprintf("set %s and %s to a login that works, or authorise the key: `%s`",
			h.setting("user"), h.setting("keyFile"), h.command("ssh-copy-id")),
	}
	if len(keys.unusable) > 0 {
		cause := keys.unusable[0]
		problem.Code = cause.Code
		problem.Message += ", and " + cause.Message
		problem.Fix = cause.Fix + "; or " + problem.Fix
	}
	return problem
}
