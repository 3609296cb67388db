package node

import (
	"context"
	"io"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ssh"
)

// Run runs a shell script on the pinned host, and returns its exit status.
func Run(ctx context.Context, pool *ssh.Pool, access plan.Access, pin Pin, script string, output io.Writer) (status int, err error) {
	err = pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn *ssh.Conn) error {
		found, err := readSystem(ctx, conn)
		if err != nil {
			return err
		}
		if err := (&facts{system: found}).differsFrom(pin); err != nil {
			return err
		}
		status, err = conn.Shell(ctx, script, output)
		return err
	})
	return status, err
}
