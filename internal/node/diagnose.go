package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/client"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// explain names the cause of a failed call to Docker.
func (d *docker) explain(ctx context.Context, action string, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case ssh.Rejected(err):
		return d.diagnoseSocket(ctx)
	case !isReply(err):
		return spec.Problem{
			Code:    spec.CodeDockerStopped,
			Message: fmt.Sprintf("Docker did not %s: %s accepts connections but gives no answer", action, d.socket),
			Fix:     "on the host, run `sudo systemctl restart docker`; if it is only slow, raise ssh.timeout",
		}
	case strings.Contains(strings.ToLower(reason(err)), "version"):
		return spec.Problem{
			Code:    spec.CodeDockerVersion,
			Message: fmt.Sprintf("Docker refuses API version %s: %s", d.api.ClientVersion(), reason(err)),
			Fix:     "upgrade whichever is older, Sundown or Docker; or set min-api-version in the host's /etc/docker/daemon.json",
		}
	case isDenial(err):
		return spec.Problem{
			Code:    spec.CodeDockerDenied,
			Message: fmt.Sprintf("Docker does not let user %s %s: %s", d.conn.User(), action, reason(err)),
			Fix:     "allow it in the authorization plugin or socket proxy, or set the node's dockerSocket to the engine's own",
		}
	}
	return fmt.Errorf("ask Docker to %s: %s", action, reason(err))
}

// isReply reports whether err is Docker's own answer, rather than the lack of one.
func isReply(err error) bool {
	return !client.IsErrConnectionFailed(err) && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled)
}

func isDenial(err error) bool { return errdefs.IsPermissionDenied(err) || errdefs.IsUnauthorized(err) }

// reason is Docker's message as one short line. A proxy may answer with a whole page.
func reason(err error) string {
	return prose.Brief(strings.TrimPrefix(err.Error(), "Error response from daemon: "))
}

// socketScript is given the socket. In /proc/net/unix, the flags 00010000 mark a listener.
const socketScript = `
[ -S "$1" ] && echo "socket exists";
[ -w "$1" ] && echo "writable yes";
[ -d "${1%/*}" ] && { [ -x "${1%/*}" ] || echo "hidden yes"; };
echo "group $(stat -Lc %G "$1")";
grep " 00010000 " /proc/net/unix | while read -r a b c d e f g path; do [ "$path" -ef "$1" ] && echo "listening yes"; done;
PATH=$PATH:/usr/local/bin:/opt/bin; { command -v dockerd >/dev/null || [ -d /snap/docker ]; } && echo "installed yes";`

// diagnoseSocket finds out why sshd would not connect to the socket. It gives
// the same answer for every cause, so the host has to be asked.
func (d *docker) diagnoseSocket(ctx context.Context) error {
	said, err := ask(ctx, d.conn, socketScript, d.socket)
	if err != nil {
		return err
	}
	// The host was asked later than the socket, and a Docker that has come back since would pass for one that is shut off.
	if again, err := d.conn.Dial(ctx, "unix", d.socket); err == nil {
		_ = again.Close() // it was never used
		return spec.Problem{
			Code:    spec.CodeDockerStopped,
			Message: "Docker was restarting: for a moment nothing listened on " + d.socket,
			Fix:     "run the same command again",
		}
	}
	if said == nil {
		if _, err := apiAnswers(ctx, d.conn, apiAddress); err != nil {
			return forwardingOff("sshd forwards nothing for user " + d.conn.User())
		}
	}
	return socketProblem(said, d.socket, d.conn.User())
}

func socketProblem(said answers, socket, user string) error {
	join := func(group string) string {
		return fmt.Sprintf("on the host, run `sudo usermod -aG %s %s`", prose.ShellWord(group), prose.ShellWord(user))
	}
	denied := spec.Problem{Code: spec.CodeDockerDenied}
	switch group := said.first("group"); {
	case said == nil:
		denied.Message = fmt.Sprintf("user %s cannot reach %s, and has no shell with which to find out why", user, socket)
		denied.Fix = join("docker") + " and `sudo systemctl start docker`, and check that sshd has `AllowStreamLocalForwarding yes`"
	case said.has("hidden"):
		denied.Message = fmt.Sprintf("user %s may not enter the folder of %s", user, socket)
		denied.Fix = "set ssh.user to the account that owns that Docker"
	case !said.has("socket") && !said.has("installed"):
		return spec.Problem{
			Code:    spec.CodeDockerAbsent,
			Message: fmt.Sprintf("Docker is not installed, and there is no socket at %s", socket),
			Fix:     "check the address; set the node's dockerSocket if Docker listens elsewhere; or leave the host as it is with --skip purge:NODE",
		}
	case !said.has("socket"), said.has("writable") && !said.has("listening"):
		return spec.Problem{
			Code:    spec.CodeDockerStopped,
			Message: fmt.Sprintf("Docker is not running: nothing listens on %s", socket),
			Fix:     "on the host, run `sudo systemctl start docker`; or set the node's dockerSocket if it listens elsewhere",
		}
	case said.has("writable"):
		return forwardingOff(fmt.Sprintf("user %s may use %s, but sshd does not forward to it", user, socket))
	case group == "root":
		denied.Message = fmt.Sprintf("user %s may not use %s, which belongs to root alone", user, socket)
		denied.Fix = fmt.Sprintf("on the host, run `sudo groupadd -f docker && sudo usermod -aG docker %s && sudo chgrp docker %s`", prose.ShellWord(user), prose.ShellWord(socket))
	default:
		group = cmp.Or(group, "docker")
		denied.Message = fmt.Sprintf("user %s may not use %s: it is not in the group %s", user, socket, group)
		denied.Fix = join(group)
	}
	return denied
}

func forwardingOff(message string) error {
	return spec.Problem{
		Code:    spec.CodeSSHForwarding,
		Message: message,
		Fix: "in the host's /etc/ssh/sshd_config set `AllowTcpForwarding yes` and `AllowStreamLocalForwarding yes`, then reload sshd; " +
			"DisableForwarding, PermitOpen and a key's restrict or no-port-forwarding option also turn it off",
	}
}
