package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/crypto/ssh"
)

// Shell feeds a script to sh, and returns its exit status. The login shell never
// sees the script, so it may hold anything. The input stays open until ctx or the
// connection ends, by which the script can tell: sshd would leave it running.
func (c *Conn) Shell(ctx context.Context, script string, output io.Writer) (int, error) {
	session, err := c.newSession()
	if err != nil {
		return 0, fmt.Errorf("open a session: %w", err)
	}
	defer session.Close()
	session.Stdout, session.Stderr = output, output
	stdin, err := session.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := session.Start("sh"); err != nil {
		return 0, fmt.Errorf("start a shell: %w", err)
	}
	_, err = await(ctx, func() (struct{}, error) {
		_, _ = io.WriteString(stdin, script) // fails if the shell ends first
		return struct{}{}, session.Wait()
	})
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	return 0, err
}

// Interact starts sh, and returns its input and output. Closing them ends the session.
func (c *Conn) Interact() (io.ReadWriteCloser, error) {
	session, err := c.newSession()
	if err != nil {
		return nil, fmt.Errorf("open a session: %w", err)
	}
	stdin, inErr := session.StdinPipe()
	stdout, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.Start("sh")); err != nil {
		_ = session.Close()
		return nil, fmt.Errorf("start a shell: %w", err)
	}
	return struct {
		io.Reader
		io.Writer
		io.Closer
	}{stdout, stdin, session}, nil
}

// await makes a call that takes no context, and stops waiting for it when ctx ends.
func await[T any](ctx context.Context, call func() (T, error)) (none T, err error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return result, err
	}
}
