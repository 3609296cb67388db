package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/plan"
)

func newApply(a *app) *cobra.Command {
	o := runOptions{goal: plan.Apply}
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Run terraform apply, retiring first the nodes that it deletes or replaces",
		Long: `Apply plans the spec's Terraform folder and checks Docker on every node of the
planned cluster. Nodes whose machines the plan deletes or replaces are retired as
by remove-node. New machines are created and checked before the rest is applied.`,
		Example: `  sundown apply --dry-run
  sundown apply --accept-new-host-keys   # the plan creates machines`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.loadAndPerform(cmd.Context(), &o) },
	}
	o.addSpecFlags(cmd)
	o.addApprovalFlags(cmd)
	return cmd
}
