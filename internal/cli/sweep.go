package cli

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

func newSweep(a *app) *cobra.Command {
	var request spec.SweepRequest
	var specs string
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Find the expired clusters and, with --execute, tear them down",
		Long: `Sweep finds the clusters whose time has passed: by the key expires in a spec or,
if the spec folder has a _template.yaml, by the annotation sundown/expires in
Rancher.

It only reports unless given --execute, which needs a lasting server, since each
teardown goes on as a run of its own. It exits 0 whatever the verdicts are.`,
		Example: `  sundown sweep --specs ~/clusters    # needs no server
  sundown sweep --execute --max 2
  sundown sweep --json | jq '.clusters[] | select(.verdict == "error")'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.checkSweep(request, specs); err != nil {
				return err
			}
			report, err := a.sweep(cmd.Context(), request, specs)
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a, report)
			}
			ui.Sweep(a.stdout, report)
			if slices.ContainsFunc(report.Clusters, func(c spec.SweptCluster) bool { return c.Verdict == spec.VerdictExpired }) {
				a.say("\nNothing was changed. Add --execute to tear down what has expired.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&request.Execute, "execute", false, "tear down what has expired, and warn of what soon will")
	cmd.Flags().StringVar(&specs, "specs", "", "report on the specs in this `DIR`, with no server")
	cobra.CheckErr(cmd.MarkFlagDirname("specs"))
	addSweepFlags(cmd, &request)
	return cmd
}

func addSweepFlags(cmd *cobra.Command, request *spec.SweepRequest) {
	cmd.Flags().IntVar(&request.Max, "max", spec.DefaultSweepMax, "begin at most `N` teardowns in one sweep")
	cmd.Flags().DurationVar((*time.Duration)(&request.Warn), "warn", spec.DefaultSweepWarn, "warn this `DURATION` before a cluster expires")
}

func (a *app) checkSweep(request spec.SweepRequest, specs string) error {
	if err := request.Validate(); err != nil {
		return fault.BadInput(err.Error(), "")
	}
	switch embedded, err := a.embedded(); {
	case err != nil:
		return err
	// Each cluster has an embedded database of its own, so one sweep could not hold their locks.
	case embedded && request.Execute:
		return needsServer("sweep --execute")
	case embedded && specs == "":
		return fault.BadInput("there is no spec folder to sweep", "name one with --specs DIR, or set TEMPORAL_ADDRESS to sweep a worker's")
	case !embedded && specs != "":
		return fault.BadInput("a Temporal is configured, and its worker has a spec folder of its own", "leave out --specs")
	}
	return nil
}

func needsServer(what string) error {
	return fault.BadInput(what+" needs a lasting server, and the embedded one ends with this command",
		"run `sundown serve --specs DIR`, then `eval \"$(sundown env)\"` here; or set TEMPORAL_ADDRESS")
}

// sweep makes one pass. Specs is the folder of an embedded worker.
func (a *app) sweep(ctx context.Context, request spec.SweepRequest, specs string) (report spec.SweepReport, err error) {
	err = a.withSession(ctx, "", func(ctx context.Context, s *session) error {
		if s.holder() {
			s.activities.SpecDir = specs
		}
		if err := s.needWorker(ctx); err != nil {
			return err
		}
		if err := s.work(); err != nil {
			return err
		}
		options := client.StartWorkflowOptions{ID: "sundown-sweep/" + rand.Text()[:8], TaskQueue: workflows.TaskQueue}
		run, err := s.client.ExecuteWorkflow(ctx, options, workflowSweep, request)
		if err != nil {
			return err
		}
		if request.Execute {
			a.say("Sweeping as the workflow %s, which goes on if this command is interrupted.", options.ID)
		}
		report, err = await[spec.SweepReport](ctx, s, run)
		return err
	})
	return report, err
}
