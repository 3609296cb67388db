package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// push replaces the state of a backend. The new one goes through a named pipe, so it is never on disk in the clear.
func (r *Runner) push(ctx context.Context, at location, raw []byte, opts ...tfexec.StatePushCmdOption) error {
	pipe := filepath.Join(r.private.path, "push")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		return &os.PathError{Op: "mkfifo", Path: pipe, Err: err}
	}
	written := make(chan struct{})
	go func() {
		defer close(written)
		// Terraform reports a state that is cut short.
		if to, err := os.OpenFile(pipe, os.O_WRONLY, 0); err == nil {
			_, _ = to.Write(raw)
			_ = to.Close()
		}
	}()
	err := r.run(ctx, at, "state push", func(*jsonLog) error {
		return r.exec.StatePush(ctx, pipe, append(opts, tfexec.Lock(true), tfexec.LockTimeout("30s"))...)
	})
	// If Terraform ended without reading, the writer still waits for a reader. One that comes and goes makes its write fail.
	waitErr := waitUntilClear(context.WithoutCancel(ctx), NoProgress, func() (string, error) {
		select {
		case <-written:
			return "", os.Remove(pipe)
		default:
		}
		from, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return "", err
		}
		return "the pipe's writer", from.Close()
	})
	return errors.Join(err, waitErr)
}
