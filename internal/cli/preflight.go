package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

type preflightOptions struct {
	runOptions
	from     string
	varFiles []string
}

func newPreflight(a *app) *cobra.Command {
	o := preflightOptions{runOptions: runOptions{goal: plan.Teardown}}
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check every node and system, and change nothing",
		Long: `Preflight proves that a teardown could finish: SSH and Docker on every node, the
rights in Kubernetes and Rancher, and a trial destroy plan in Terraform. It
reports every failure together, each with its cause and fix, and exits 3 if
there is one.

With --from, or a spec that has nodesFrom, it is a gate before a cluster is made
or changed: it checks the nodes of cluster.yml, or of the planned rke_cluster.`,
		Example: `  sundown preflight
  sundown preflight --from . && terraform apply
  sundown preflight -f staging.yaml --json | jq .problems`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.request.DryRun = true
			j, err := o.preflight()
			if err != nil {
				return err
			}
			j.workflow = workflowPreflight
			report, err := a.launch(cmd.Context(), j)
			return a.conclude(cmd.Context(), j.name, report, err)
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
