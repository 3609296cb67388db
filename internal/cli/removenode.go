package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/plan"
)

func newRemoveNode(a *app) *cobra.Command {
	o := runOptions{goal: plan.RemoveNode}
	cmd := &cobra.Command{
		Use:   "remove-node NODE...",
		Short: "Take nodes out of a cluster that stays",
		Long: `Remove-node drains each node within its disruption budgets, waits for its volumes
to detach, takes it out of etcd, Rancher and Kubernetes, and purges its host. Then
it destroys that node's machine and what belongs to it, and nothing of any other.

A node is named as in Kubernetes, or by its address.`,
		Example: `  sundown remove-node worker-2 --dry-run
  sundown remove-node worker-2 worker-3
  sundown remove-node worker-2 --dead worker-2   # its host is gone for good`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, nodes []string) error {
			o.request.Nodes = nodes
			return a.loadAndPerform(cmd.Context(), &o)
		},
	}
	o.addSpecFlags(cmd)
	o.addApprovalFlags(cmd)
	return cmd
}
