// Command sundown takes a Kubernetes cluster apart, completely and in the right order.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/ui"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal lets Terraform stop cleanly; a second one ends the process.
	context.AfterFunc(ctx, stop)

	a := &app{stdin: os.Stdin, stdout: ui.Stdout(), stderr: os.Stderr, ssh: ssh.NewPool()}
	root := newRoot(a)
	root.SetOut(a.stdout)
	err := root.ExecuteContext(ctx)
	_ = a.ssh.Close() // the process is about to close them anyway
	os.Exit(a.exit(ctx, err))
}
