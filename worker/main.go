// Command sundown-worker runs Sundown's workflows on a team's own Temporal.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/version"
	"github.com/sundown/sundown/workflows"
)

func main() {
	a := &activities.Activities{SSH: ssh.NewPool()}
	cmd := &cobra.Command{
		Use:           "sundown-worker",
		Short:         "Run Sundown's workflows on a Temporal that is configured as for the temporal CLI",
		Version:       version.String(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(*cobra.Command, []string) error { return run(a) },
	}
	cmd.Flags().StringVar(&a.SpecDir, "specs", "", "run the specs in this `DIR`, by name")
	cmd.Flags().BoolVar(&a.AllowInline, "allow-inline", false, "also run specs that callers send, which trusts them as with a shell")
	cmd.MarkFlagsOneRequired("specs", "allow-inline")
	if err := cmd.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "sundown-worker:", err)
		os.Exit(1)
	}
}

func run(a *activities.Activities) error {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return err
	}
	c, err := client.Dial(options)
	if err != nil {
		return err
	}
	defer c.Close()
	return workflows.NewWorker(c, a, worker.Options{}).Run(worker.InterruptCh())
}
