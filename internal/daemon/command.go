package daemon

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/profile"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/version"
)

const exitFailed, exitUsage = 1, 2

// Main runs sundown-worker, and returns its exit code.
func Main() int {
	var a command
	ctx, root, stdout := SignalContext(), newRoot(&a), NewOutput(os.Stdout)
	root.SetOut(stdout)
	switch err := root.ExecuteContext(ctx); {
	case stdout.Err() != nil:
		fmt.Fprintln(os.Stderr, "sundown-worker:", stdout.Err())
	case err == nil || ctx.Err() != nil:
		return 0
	case a.daemon == nil:
		fmt.Fprintln(os.Stderr, "sundown-worker:", err)
		return exitUsage
	default:
		a.daemon.Log.Error(err.Error())
	}
	return exitFailed
}

// command is the state of sundown-worker.
type command struct {
	options Options
	profile string
	// daemon is nil until the flags have been checked, and so tells bad usage from a failure.
	daemon *Daemon
}

func newRoot(a *command) *cobra.Command {
	a.options = Options{Activities: activities.Activities{SSH: ssh.NewPool(activities.Sources.Secret)}, Listen: "127.0.0.1:9464"}
	cmd := &cobra.Command{
		Use:   "sundown-worker",
		Short: "Run Sundown's workflows on a team's own Temporal",
		Long: `Sundown-worker runs Sundown's workflows from the task queue "sundown". It finds
Temporal as the temporal CLI does: by the TEMPORAL_* variables, then its config file.`,
		Example: `  TEMPORAL_ADDRESS=temporal.example.com:7233 sundown-worker --specs /etc/sundown/specs
  sundown-worker --profile cloud --specs specs --log-format json`,
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context()) },
	}
	a.options.AddFlags(cmd)
	cmd.Flags().StringVar(&a.profile, "profile", "", "use the temporal CLI's profile `NAME`")
	return cmd
}

func (a *command) run(ctx context.Context) error {
	connection, err := profile.Load(a.profile)
	if err != nil {
		return fmt.Errorf("check --profile and the TEMPORAL_* variables: %w", err)
	}
	if a.daemon, err = New(&a.options, os.Stderr); err != nil {
		return err
	}
	address := cmp.Or(connection.HostPort, client.DefaultHostPort)
	c, err := client.DialContext(ctx, a.daemon.Instrument(connection))
	if err != nil {
		return fmt.Errorf("cannot connect to Temporal at %s: %w", address, err)
	}
	defer c.Close()
	a.daemon.Log.Info("connected to Temporal", "address", address, "namespace", cmp.Or(connection.Namespace, client.DefaultNamespace))
	return a.daemon.Run(ctx, c)
}
