package ssh

// This file runs a connection's scripts in one shell, which waits between them. A new session would cost two round trips
// more, and a login shell with its start-up files.

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/crypto/ssh"
)

// maxOutput bounds what is read from a script. A large cluster's firewall runs to megabytes.
const maxOutput = 64 << 20

// A scriptShell is an sh that reads one script after another.
type scriptShell struct {
	session *ssh.Session
	input   io.WriteCloser
	output  io.Reader
}

// Output feeds a script to sh, and returns what it printed, whatever its exit status. heard is shown the output as it arrives.
// An account that may run no command prints nothing, or a notice.
func (c *Conn) Output(ctx context.Context, script string, heard func(output []byte)) (string, error) {
	output, err := await(ctx, func() ([]byte, error) { return c.run(ctx, script, heard) })
	return string(output), err
}

func (c *Conn) run(ctx context.Context, script string, heard func([]byte)) ([]byte, error) {
	if shell := c.idleShell.Swap(nil); shell != nil {
		// A shell that ends without a word had been ended while it waited, by an administrator or by sshd's ChannelTimeout.
		if output, finished, err := c.runIn(ctx, shell, script, heard); finished || len(output) > 0 || ctx.Err() != nil {
			return output, err
		}
	}
	shell, err := c.startShell()
	if shell == nil {
		return nil, err
	}
	// A forced command may wait for the end of its input. A shell that is only slow still runs the script, and then ends.
	silent := time.AfterFunc(c.hop.timeout, func() { _ = shell.input.Close() })
	defer silent.Stop()
	output, _, err := c.runIn(ctx, shell, script, func(output []byte) {
		if bytes.IndexByte(output, 0) >= 0 {
			silent.Stop()
		}
		heard(output)
	})
	return output, err
}

// startShell returns nil and no error if the account may run no command.
func (c *Conn) startShell() (*scriptShell, error) {
	session, err := c.newSession()
	if isRefusal(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("open a session: %w", err)
	}
	input, inErr := session.StdinPipe()
	output, outErr := session.StdoutPipe()
	if errors.Join(inErr, outErr, session.Start("sh")) != nil {
		_ = session.Close()
		// Either commands are forbidden or the connection is gone.
		return nil, c.ping()
	}
	return &scriptShell{session, input, output}, nil
}

// runIn keeps the shell for the next script if it has finished this one, and otherwise closes it.
func (c *Conn) runIn(ctx context.Context, shell *scriptShell, script string, heard func([]byte)) (output []byte, finished bool, err error) {
	stop := context.AfterFunc(ctx, func() { _ = shell.session.Close() })
	output, finished, err = shell.run(script, heard)
	if !stop() || !finished || !c.idleShell.CompareAndSwap(nil, shell) {
		_ = shell.session.Close()
	}
	return output, finished, err
}

// run gives the script a subshell, so that it leaves nothing behind for the next. A random word marks the end of its output.
func (s *scriptShell) run(script string, heard func([]byte)) (output []byte, finished bool, err error) {
	word := rand.Text()
	end := []byte("\x00" + word + "\x00")
	go func() {
		_, _ = fmt.Fprintf(s.input, "(\n%s\n) </dev/null\nprintf '\\0%%s\\0' %s\n", script, word) // fails if the shell ends first
	}()
	for buffer := make([]byte, 8<<10); len(output) < maxOutput; {
		n, err := s.output.Read(buffer)
		if err != nil {
			err = s.session.Wait()
			if _, exited := errors.AsType[*ssh.ExitError](err); exited {
				err = nil
			}
			return output, false, err
		}
		heard(buffer[:n])
		searched := max(len(output)-len(end), 0)
		output = append(output, buffer[:n]...)
		if i := bytes.Index(output[searched:], end); i >= 0 {
			return output[:searched+i], true, nil
		}
	}
	return output, false, nil
}

// newSession gives up the waiting shell if sshd allows no session besides it, as with MaxSessions 1.
func (c *Conn) newSession() (*ssh.Session, error) {
	session, err := c.client.NewSession()
	if !isRefusal(err) {
		return session, err
	}
	if shell := c.idleShell.Swap(nil); shell != nil {
		_ = shell.input.Close()
		_ = shell.session.Wait()
	}
	// sshd frees a session only after it has read all that came with the session's end.
	if err := c.ping(); err != nil {
		return nil, err
	}
	return c.client.NewSession()
}

func isRefusal(err error) bool { return errors.As(err, new(*ssh.OpenChannelError)) }
