package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

func newSweep(a *app) *cobra.Command {
	var request spec.SweepRequest
	var specs string
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Find the expired clusters and, with --execute, tear them down",
		Long: `Sweep finds the clusters whose time has passed: by the key expires or ttl in a spec
or, if the spec folder has a _template.yaml, by the annotation sundown/expires or
sundown/ttl in Rancher.

It only reports unless given --execute, which needs a lasting server, since each
teardown goes on as a run of its own. It exits 0 whatever it finds.`,
		Example: `  sundown sweep --specs ~/clusters    # needs no server
  sundown sweep --execute --max 2
  sundown sweep --json | jq '.clusters[] | select(.verdict == "error")'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.checkSweep(request, specs); err != nil {
				return err
			}
			report, err := a.runs.Sweep(cmd.Context(), request, specs)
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
	switch embedded, err := a.runs.Embedded(), request.Validate(); {
	case err != nil:
		return fault.BadInput(err.Error(), "")
	// Each cluster has an embedded database of its own, so one sweep could not hold their locks.
	case embedded && request.Execute:
		return a.runs.RequireServer("sweep --execute")
	case embedded && specs == "":
		return fault.BadInput("there is no spec folder to sweep", "name one with --specs DIR, or set TEMPORAL_ADDRESS to sweep a worker's")
	case !embedded && specs != "":
		return fault.BadInput("a Temporal is configured, and its worker has a spec folder of its own", "leave out --specs")
	}
	return nil
}
