// Command sundown-worker runs Sundown's workflows on a team's own Temporal.
package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/daemon"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/version"
	"github.com/sundown/sundown/workflows"
)

func main() {
	o := &daemon.Options{Activities: activities.Activities{SSH: ssh.NewPool()}}
	cmd := &cobra.Command{
		Use:           "sundown-worker",
		Short:         "Run Sundown's workflows on a Temporal that is configured as for the temporal CLI",
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(*cobra.Command, []string) error { return run(o) },
	}
	o.AddFlags(cmd)
	if err := cmd.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "sundown-worker:", err)
		os.Exit(1)
	}
}

func run(o *daemon.Options) error {
	if err := o.Check(); err != nil {
		return err
	}
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return err
	}
	options.Logger = slog.Default()
	c, err := client.Dial(options)
	if err != nil {
		return err
	}
	defer c.Close()
	slog.Info("the worker is ready")
	return workflows.NewWorker(c, &o.Activities, worker.Options{}).Run(worker.InterruptCh())
}
