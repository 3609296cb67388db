package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// SignalContext ends at the first signal to stop, so that Terraform can save its state. A second signal ends the process.
func SignalContext() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx
}
