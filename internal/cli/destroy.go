package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/plan"
)

func newDestroy(a *app) *cobra.Command {
	o := runOptions{goal: plan.Teardown}
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Drain, delete, purge and destroy a cluster",
		Long: `Destroy checks everything, shows the plan and asks for approval. Then it drains
the nodes, deletes the cluster in Rancher, purges and verifies each host, and
destroys the machines with Terraform.

If it is blocked, interrupted or killed, the same command carries on.`,
		Example: `  sundown destroy
  sundown destroy -f staging.yaml --yes --json > report.json
  sundown destroy --skip drain      # the API server is dead
  sundown destroy --dead worker-3   # that host is gone for good`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.loadAndPerform(cmd.Context(), &o)
		},
	}
	o.addSpecFlags(cmd)
	o.addApprovalFlags(cmd)
	return cmd
}
