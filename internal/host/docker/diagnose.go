package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/client"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// explain names the cause of a failed call to Docker.
func (d *Client) explain(ctx context.Context, action string, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(remote.RefusedError)):
		return d.diagnoseSocket(ctx)
	case !isReply(err):
		return spec.Problem{
			Code:    spec.CodeDockerStopped,
			Message: fmt.Sprintf("Docker did not %s: %s accepts connections but gives no answer", action, d.socket),
			Fix:     "on the host, run `sudo systemctl restart docker`; if it is only slow, raise ssh.timeout",
		}
	case strings.Contains(strings.ToLower(message(err)), "version"):
		return spec.Problem{
			Code:    spec.CodeDockerVersion,
			Message: fmt.Sprintf("Docker refuses API version %s: %s", d.api.ClientVersion(), message(err)),
			Fix:     "upgrade whichever is older, Sundown or Docker; or set min-api-version in the host's /etc/docker/daemon.json",
		}
	case isDenial(err):
		return spec.Problem{
			Code:    spec.CodeDockerDenied,
			Message: fmt.Sprintf("Docker does not let user %s %s: %s", d.conn.Info().User, action, message(err)),
			Fix:     "allow it in the authorization plugin or socket proxy, or set the node's dockerSocket to the engine's own",
		}
	}
	return fmt.Errorf("ask Docker to %s: %s", action, message(err))
}

// isReply reports whether err is Docker's own answer, rather than the lack of one.
func isReply(err error) bool {
	return !client.IsErrConnectionFailed(err) && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled)
}

func isDenial(err error) bool { return errdefs.IsPermissionDenied(err) || errdefs.IsUnauthorized(err) }

// message is Docker's message as one short line. A proxy may answer with a whole page.
func message(err error) string {
	return prose.Brief(strings.TrimPrefix(err.Error(), "Error response from daemon: "))
}

// SocketFunctions define check_socket, whose records say why a socket cannot be used.
const SocketFunctions = `has_dockerd() { has dockerd || [ -x /usr/local/bin/dockerd ] || [ -x /opt/bin/dockerd ]; }

check_socket() {
	say is checked
	[ -S "$1" ] && say is socket && say group '' "$(stat -Lc %G "$1")"
	[ -w "$1" ] && say is writable
	[ -d "${1%/*}" ] && [ ! -x "${1%/*}" ] && say is hidden
	listens "$1" && say is listening
	if has_dockerd || [ -d /snap/docker ]; then say is installed; fi
}
`

// Obstacle returns the problem that check_socket found, or nil if a script had no cause to call it.
func Obstacle(answer remote.Records, socket, user string) error {
	if !answer.Has("is", "checked") || answer.Has("is", "socket") && answer.Has("is", "writable") {
		return nil
	}
	return socketProblem(answer, socket, user)
}

// Dormant is the problem of a Docker that systemd would start, with its containers, at the first connection.
func Dormant(socket string) error {
	return spec.Problem{
		Code:    spec.CodeDockerStopped,
		Message: fmt.Sprintf("Docker is not running, and a check does not connect to %s, since that would start it", socket),
		Fix:     "on the host, run `sudo systemctl start docker`",
	}
}

// diagnoseSocket finds out why sshd would not connect to the socket. It gives
// the same answer for every cause, so the host has to be asked.
func (d *Client) diagnoseSocket(ctx context.Context) error {
	answer, err := remote.Query(ctx, d.conn, remote.Script(SocketFunctions, remote.Call{"check_socket", d.socket}))
	if err != nil {
		return err
	}
	// Try the socket again: if Docker has come back since, the script's answer would wrongly blame sshd.
	if remote.Probe(ctx, d.conn, "unix", d.socket) == nil {
		return spec.Problem{
			Code:    spec.CodeDockerStopped,
			Message: "Docker was restarting: for a moment nothing listened on " + d.socket,
			Fix:     "run the same command again",
		}
	}
	// Only for TCP does sshd say that its policy is the reason. The API server's port is one that a scan dials anyway.
	if answer == nil && remote.Prohibited(remote.Probe(ctx, d.conn, "tcp", "127.0.0.1:6443")) {
		return remote.ForwardingDisabled("sshd forwards nothing for user " + d.conn.Info().User)
	}
	return socketProblem(answer, d.socket, d.conn.Info().User)
}

func socketProblem(answer remote.Records, socket, user string) error {
	join := func(group string) string {
		return fmt.Sprintf("on the host, run `sudo usermod -aG %s %s`", prose.ShellWord(group), prose.ShellWord(user))
	}
	denied := spec.Problem{Code: spec.CodeDockerDenied}
	switch group := answer["group"][""]; {
	case answer == nil:
		denied.Message = fmt.Sprintf("user %s cannot reach %s, and has no shell with which to find out why", user, socket)
		denied.Fix = join("docker") + " and `sudo systemctl start docker`, and check that sshd has `AllowStreamLocalForwarding yes`"
	case answer.Has("is", "hidden"):
		denied.Message = fmt.Sprintf("user %s may not enter the folder of %s", user, socket)
		denied.Fix = "set ssh.user to the account that owns that Docker"
	case !answer.Has("is", "socket") && !answer.Has("is", "installed"):
		return spec.Problem{
			Code:    spec.CodeDockerAbsent,
			Message: fmt.Sprintf("Docker is not installed, and there is no socket at %s", socket),
			Fix:     "check the address; set the node's dockerSocket if Docker listens elsewhere; or leave the host as it is with --skip purge:NODE",
		}
	case !answer.Has("is", "socket"), answer.Has("is", "writable") && !answer.Has("is", "listening"):
		return spec.Problem{
			Code:    spec.CodeDockerStopped,
			Message: fmt.Sprintf("Docker is not running: nothing listens on %s", socket),
			Fix:     "on the host, run `sudo systemctl start docker`; or set the node's dockerSocket if it listens elsewhere",
		}
	case answer.Has("is", "writable"):
		return remote.ForwardingDisabled(fmt.Sprintf("user %s may use %s, but sshd does not forward to it", user, socket))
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
