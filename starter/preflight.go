package main

import "github.com/spf13/cobra"

func newPreflight(a *app) *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check every node and system, and change nothing",
		Long: `Preflight proves that a teardown could finish: SSH and Docker on every node, the
rights in Kubernetes and Rancher, and a trial destroy plan in Terraform. It
reports every failure together, each with its cause and fix, and exits 3 if
there is one.`,
		Example: `  sundown preflight
  sundown preflight -f staging.yaml --json | jq .problems`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.request.DryRun = true
			j, err := o.load("Preflight")
			if err != nil {
				return err
			}
			report, err := a.launch(cmd.Context(), j)
			return a.conclude(j.name, report, err)
		},
	}
	o.addSpecFlags(cmd)
	return cmd
}
