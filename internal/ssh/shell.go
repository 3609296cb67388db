package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Shell feeds a script to sh, and returns its exit status. The login shell never
// sees the script, so it may hold anything. When ctx ends, the script is killed.
func (c *Conn) Shell(ctx context.Context, script string, output io.Writer) (int, error) {
	session, err := c.client.NewSession()
	if err != nil {
		return 0, fmt.Errorf("open a session: %w", err)
	}
	defer session.Close()
	session.Stdin, session.Stdout, session.Stderr = strings.NewReader(script), output, output
	if err := session.Start("sh"); err != nil {
		return 0, fmt.Errorf("start a shell: %w", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case <-ctx.Done():
		// Closing the session alone would leave it running. OpenSSH obeys this from 7.9 on.
		_ = session.Signal(ssh.SIGKILL)
		return 0, ctx.Err()
	case err = <-ended:
	}
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	return 0, err
}
