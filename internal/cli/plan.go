package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/plan"
)

func newPlan(a *app) *cobra.Command {
	o := runOptions{goal: plan.Teardown}
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what destroy would remove and keep",
		Long: `Plan is the real run, stopped before approval. It changes nothing, and does not
resume an unfinished run.`,
		Example: `  sundown plan
  sundown plan --dead worker-3
  sundown plan --json | jq .terraform.destroy`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.request.DryRun = true
			return a.loadAndPerform(cmd.Context(), &o)
		},
	}
	o.addSpecFlags(cmd)
	return cmd
}
