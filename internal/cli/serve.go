package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/daemon"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/workflows"
)

func newServe(a *app) *cobra.Command {
	// Only the owner can connect, and the owner has a shell already.
	options := &daemon.Options{Activities: activities.Activities{SSH: a.ssh, AllowInline: true}}
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a lasting local Temporal server with a worker",
		Long: `Serve runs Temporal and a worker in one process, until it is stopped. Runs then go
on without a terminal, schedules fire, and the temporal CLI works. It listens on
loopback and admits only the user who started it. Runs use this process's
environment and credentials, not those of the command that starts them.`,
		Example: `  sundown serve --specs ~/clusters
  eval "$(sundown env)"    # in another shell`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := daemon.New(options, a.stderr)
			if err != nil {
				return fault.BadInput(err.Error(), "")
			}
			return serve(cmd.Context(), d, int(port))
		},
	}
	options.AddFlags(cmd)
	cmd.Flags().Uint16Var(&port, "port", 7233, "the server's `PORT` on 127.0.0.1; 0 takes any free one")
	return cmd
}

// serverDir holds the database of `sundown serve`, for all its clusters.
func serverDir() (string, error) {
	home, err := engine.Home()
	return filepath.Join(home, "server"), err
}

func serve(ctx context.Context, d *daemon.Daemon, port int) (err error) {
	dir, err := serverDir()
	if err != nil {
		return err
	}
	e, err := engine.Open(ctx, engine.Options{Dir: dir, Lasting: true, Port: port, Client: d.Instrument(client.Options{})})
	if errors.Is(err, syscall.EADDRINUSE) {
		return fault.BadInput(fmt.Sprintf("port %d is in use", port), "choose another with --port")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	address := e.Endpoint().Address
	if !e.Holder() {
		return fmt.Errorf("%s is serving already, at %s\nUse it with `eval \"$(sundown env)\"`, or end it first", e.HeldBy(), address)
	}
	if err := e.RecoverQueue(ctx, workflows.TaskQueue); err != nil {
		d.Log.Warn("some runs will go on only when their steps have timed out", "error", err)
	}
	d.Log.Info("Temporal is serving; `sundown env` prints the variables that point a shell at it", "address", address, "state", dir)
	err = e.While(ctx, func(ctx context.Context) error { return cmp.Or(d.Run(ctx, e.Client), ctx.Err()) })
	if errors.Is(err, context.Canceled) {
		return nil // it was asked to stop
	}
	return err
}
