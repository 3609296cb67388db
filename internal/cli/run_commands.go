package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

func newDestroy(a *app) *cobra.Command {
	return a.runCommand(runOptions{goal: plan.Teardown}, &cobra.Command{
		Use:   "destroy [NAME]",
		Short: "Drain, delete, purge and destroy a cluster",
		Long: `Destroy checks everything, shows the plan and asks for approval. Then it drains
the nodes, deletes the cluster in Rancher, purges and verifies each host, and
destroys the machines with Terraform. NAME, if given, must be the spec's name.

If it is blocked, interrupted or killed, the same command resumes it.`,
		Example: `  sundown destroy
  sundown destroy -f staging.yaml --yes --json > report.json
  sundown destroy --skip drain      # the API server is dead
  sundown destroy --dead worker-3   # that host is gone for good`,
		Args: cobra.MaximumNArgs(1),
	})
}

func newPlan(a *app) *cobra.Command {
	return a.runCommand(runOptions{goal: plan.Teardown, request: spec.Request{DryRun: true}}, &cobra.Command{
		Use:   "plan [NAME]",
		Short: "Show what destroy would remove and keep",
		Long: `Plan is the real run, stopped before approval. It changes nothing, and does not
resume an unfinished run.`,
		Example: `  sundown plan
  sundown plan --verbose   # name each container, mount and path
  sundown plan --dead worker-3
  sundown plan --json | jq .terraform.destroy`,
		Args: cobra.MaximumNArgs(1),
	})
}

func newRemoveNode(a *app) *cobra.Command {
	return a.runCommand(runOptions{goal: plan.RemoveNode}, &cobra.Command{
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
	})
}

func newApply(a *app) *cobra.Command {
	return a.runCommand(runOptions{goal: plan.Apply}, &cobra.Command{
		Use:   "apply [NAME]",
		Short: "Run terraform apply, first removing the nodes that it deletes or replaces",
		Long: `Apply plans the spec's Terraform folder and checks Docker on every node of the
planned cluster. Nodes whose machines the plan deletes or replaces are removed as
by remove-node. New machines are created and checked before the rest is applied.`,
		Example: `  sundown apply --dry-run
  sundown apply --accept-new-host-keys   # the plan creates machines`,
		Args: cobra.MaximumNArgs(1),
	})
}

type preflightOptions struct {
	runOptions
	from     string
	varFiles []string
}

func newPreflight(a *app) *cobra.Command {
	o := preflightOptions{runOptions: runOptions{goal: plan.Teardown, request: spec.Request{DryRun: true}}}
	cmd := &cobra.Command{
		Use:   "preflight [NAME]",
		Short: "Check every node and system, and change nothing",
		Long: `Preflight proves that a teardown could finish: SSH and Docker on every node, the
rights in Kubernetes and Rancher, and a trial destroy plan in Terraform. It
reports every failure together, each with its cause and fix, and exits 3 if
there is one.

With --from, or a spec that has nodesFrom, it checks the nodes of cluster.yml, or
of the planned rke_cluster, before the cluster is made or changed.`,
		Example: `  sundown preflight
  sundown preflight --from . && terraform apply
  sundown preflight -f staging.yaml --json | jq .problems`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.setArgs(args)
			j, err := o.preflight()
			if err != nil {
				return err
			}
			j.Workflow = runs.WorkflowPreflight
			report, err := a.run(cmd.Context(), j)
			return a.showOutcome(cmd.Context(), j.Name, report, err)
		},
	}
	o.addSpecFlags(cmd)
	cmd.Flags().StringVar(&o.from, "from", "", "check the nodes of this `SOURCE`, with no spec: a Terraform folder, cluster.yml or inventory")
	cmd.Flags().StringArrayVar(&o.varFiles, "var-file", nil, "plan the folder in --from with this variable `FILE`")
	cmd.MarkFlagsMutuallyExclusive("from", "file")
	cmd.MarkFlagsMutuallyExclusive("from", "cluster")
	return cmd
}

func (o *preflightOptions) preflight() (job, error) {
	switch {
	case o.from == "" && len(o.varFiles) > 0:
		return job{}, fault.BadInput("--var-file goes with --from", "list the file in the spec, under terraform.varFiles")
	case o.from == "":
		return o.load()
	case o.name != "":
		return job{}, fault.BadInput("--from needs no spec, and so takes no name", "leave out "+o.name)
	}
	s := spec.Spec{Name: "preflight", NodesFrom: o.from}
	if len(o.varFiles) > 0 {
		s.Terraform = &spec.Terraform{Dir: facts.OriginOf(s, o.from).Path, VarFiles: o.varFiles}
	}
	s, err := checkSpec(s)
	if err != nil {
		return job{}, err
	}
	return o.job(s)
}
