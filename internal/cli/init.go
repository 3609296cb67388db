package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/scaffold"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

func newInit(a *app) *cobra.Command {
	var from, name string
	cmd := &cobra.Command{
		Use:   "init --from SOURCE",
		Short: "Print a spec for a cluster that you already have",
		Long: `Init prints a spec made from a Terraform folder or state, RKE's cluster.yml or
.rkestate, k0sctl's or KubeOne's file, an Ansible inventory, a kubeconfig or a
Rancher URL. What the source does not say is marked TODO, and the spec is
refused until that is filled in.

It contacts no node, and copies no secret.`,
		Example: `  sundown init --from . > sundown.yaml
  sundown init --from 'infra#module.staging.rke_cluster.this' > sundown.yaml
  sundown init --from https://rancher.example.com --name staging > sundown.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case from == "":
				return fault.BadInput("there is nothing to start from", "add --from with a Terraform folder, cluster.yml, inventory, kubeconfig or Rancher URL")
			case a.json:
				return fault.BadInput("init prints a commented spec, and no report", "remove --json")
			case name != "":
				if err := spec.ValidateName(name); err != nil {
					return err
				}
			}
			drafter := scaffold.Drafter{Sources: activities.Sources, ReadSettings: terraform.SettingsReader(cmd.Context()), MachinesOf: plan.MachinesOf}
			draft, err := drafter.Draft(cmd.Context(), from, name)
			if err != nil {
				return a.showSourceProblems(err)
			}
			if len(draft.Missing) > 0 {
				a.say("Fill in what is marked TODO: %s.", strings.Join(draft.Missing, ", "))
			}
			_, err = fmt.Fprint(a.stdout, draft.Text)
			return err
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the `SOURCE`: a folder, a file or a Rancher URL")
	cmd.Flags().StringVar(&name, "name", "", "the cluster's `NAME` (default: taken from the source)")
	return cmd
}

// showSourceProblems prints every problem of a source, which is bad input. It returns any other error as it is.
func (a *app) showSourceProblems(err error) error {
	if _, badSource := runs.AsProblem(err); !badSource {
		return err
	}
	for _, problem := range fault.Problems(err) {
		ui.Problem(a.stderr, problem)
	}
	return exitUsage
}

func newSchema(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the spec's JSON Schema, for editors",
		Example: `  sundown schema > sundown.schema.json`,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(spec.Schema())
			return err
		},
	}
}
