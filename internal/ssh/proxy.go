package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"time"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/tail"
	"github.com/sundown/sundown/spec"
)

// proxyCommand is a program whose input and output take the place of a TCP connection.
// It may hold a secret, so no message repeats it.
type proxyCommand struct {
	// script is for the shell, and still has its tokens.
	script string
	// passesSocket is ProxyUseFdpass: the program hands over a connection and ends.
	passesSocket bool
}

func (h *hop) proxied() bool { return h.proxy != proxyCommand{} }

// proxy is a running proxyCommand.
type proxy struct {
	script string
	stderr tail.Buffer
	// socket is our end of its input and output.
	socket *net.UnixConn
	stop   func()
	ended  chan struct{}
	status error // set before ended is closed
}

// exitWait is how long a proxy that has closed its output may take to end, and so to have said why.
const exitWait = time.Second

func startProxy(script, dir string) (*proxy, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p := &proxy{script: script, stderr: tail.Buffer{Limit: maxErrorOutput}, socket: ours, ended: make(chan struct{})}
	cmd := exec.Command(cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, secret.Environ(), theirs, theirs, &p.stderr
	// A daemon that it starts may hold its error output open.
	cmd.WaitDelay = exitWait / 2
	release, err := supervise.Tether(cmd)
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	p.stop = func() {
		_ = ours.Close()
		release()
	}
	go func() {
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.status = err
		}
		close(p.ended)
		release()
	}()
	return p, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	// macOS cannot mark the sockets as it makes them, so no process may start in between.
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "proxy")
	conn, err := adopt(fds[0])
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// adopt takes over a socket's descriptor.
func adopt(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "proxy")
	defer file.Close()
	return net.FileConn(file)
}

// receiveSocket waits for the connection that the proxy hands over.
func (p *proxy) receiveSocket(ctx context.Context) (net.Conn, error) {
	defer context.AfterFunc(ctx, p.stop)()
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := p.socket.ReadMsgUnix(make([]byte, 1), control)
	if messages, _ := syscall.ParseSocketControlMessage(control[:max(n, 0)]); err == nil && len(messages) == 1 {
		if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return adopt(fds[0])
		}
	}
	return nil, errors.New("it handed over no connection")
}

// awaitExit reports whether the proxy ends within exitWait.
func (p *proxy) awaitExit() bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(exitWait):
		return false
	}
}

// proxyFailed explains a connection that h's proxy did not make, or lost.
func (h *hop) proxyFailed(p *proxy, timedOut bool) error {
	what := "closed the connection"
	if timedOut {
		what = "brought no answer within " + h.timeout.String()
	} else if p.awaitExit() && p.status != nil {
		what = fmt.Sprintf("failed (%v)", p.status)
	}
	problem := spec.Problem{
		Code:    spec.CodeSSHConnection,
		Message: fmt.Sprintf("the ProxyCommand for %s %s%s", h, what, quoteOutput(p.stderr.String(), p.script)),
		Fix:     "make the command work without a prompt, by signing in first if it needs that",
	}
	if timedOut {
		problem.Code = spec.CodeSSHTimeout
		problem.Fix += ", or raise ssh.timeout"
	}
	if !h.bastion {
		problem.Fix += "; if the host is gone for good, pass --dead " + prose.ShellWord(h.alias)
	}
	return problem
}

// metBusyServer reports whether the proxy ended as it does when an sshd on the way drops a connection. Any other
// failure is not worth repeating at once, and may be a refused login.
func (p *proxy) metBusyServer() bool {
	if !p.awaitExit() {
		return false
	}
	output := p.stderr.String()
	return p.status == nil && output == "" || droppedBySSHD.MatchString(output)
}

// droppedBySSHD is how ssh, as a proxy, reports a connection that was closed before the login. Newer versions print only the second form.
var droppedBySSHD = regexp.MustCompile(`exchange_identification|^Connection (closed|reset) by \S+ port \d+\s*$`)
