// Command sundown-worker runs Sundown's workflows on a team's own Temporal.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/daemon"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/version"
)

const exitFailed, exitUsage = 1, 2

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal lets Terraform stop cleanly; a second one ends the process.
	context.AfterFunc(ctx, stop)

	options := &daemon.Options{Activities: activities.Activities{SSH: ssh.NewPool()}, Listen: "127.0.0.1:9464"}
	var profile string
	var d *daemon.Daemon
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
		RunE: func(*cobra.Command, []string) error {
			connection, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFileProfile: profile})
			if err != nil {
				return fmt.Errorf("check --profile and the TEMPORAL_* variables: %w", err)
			}
			if d, err = daemon.New(options, os.Stderr); err != nil {
				return err
			}
			return run(ctx, d, connection)
		},
	}
	options.AddFlags(cmd)
	cmd.Flags().StringVar(&profile, "profile", "", "use the temporal CLI's profile `NAME`")

	switch err := cmd.Execute(); {
	case err == nil || ctx.Err() != nil:
	case d == nil:
		fmt.Fprintln(os.Stderr, "sundown-worker:", err)
		os.Exit(exitUsage)
	default:
		d.Log.Error(err.Error())
		os.Exit(exitFailed)
	}
}

func run(ctx context.Context, d *daemon.Daemon, connection client.Options) error {
	address := cmp.Or(connection.HostPort, client.DefaultHostPort)
	c, err := client.DialContext(ctx, d.Instrument(connection))
	if err != nil {
		return fmt.Errorf("cannot connect to Temporal at %s: %w", address, err)
	}
	defer c.Close()
	d.Log.Info("connected to Temporal", "address", address, "namespace", cmp.Or(connection.Namespace, client.DefaultNamespace))
	return d.Run(ctx, c)
}
