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
	session, err := c.client.NewSession()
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
	session, err := c.client.NewSession()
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

// maxOutput bounds what is read from a script. A large cluster's firewall runs to megabytes.
const maxOutput = 64 << 20

// Output feeds a script to sh, and returns what it printed, whatever its exit status.
// An account that may run no command prints nothing, or a notice.
func (c *Conn) Output(ctx context.Context, script string) (string, error) {
	output, err := await(ctx, func() ([]byte, error) { return c.run(ctx, script) })
	return string(output), err
}

func (c *Conn) run(ctx context.Context, script string) ([]byte, error) {
	session, err := c.client.NewSession()
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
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
	if err := session.Start("sh"); err != nil {
		// Either commands are forbidden or the connection is gone.
		return nil, c.ping()
	}
	go func() {
		_, _ = io.WriteString(stdin, script) // fails if the script ends first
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
