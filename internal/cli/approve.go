package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

func newApprove(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "approve NAME",
		Short: "Approve the plan of a run that is waiting",
		Long: `Approve shows the plan that a run is waiting with, asks for the cluster's name,
and follows the run to its end.`,
		Example: `  sundown approve staging
  sundown approve staging --yes`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !yes && !ui.IsTerminal(a.stdin) {
				return fault.BadInput("there is no terminal on which to ask for approval", "read the plan with `sundown status "+args[0]+"`, then add --yes")
			}
			report, err := a.approve(cmd.Context(), args[0], yes)
			return a.conclude(cmd.Context(), args[0], report, err)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve without asking")
	return cmd
}

func (a *app) approve(ctx context.Context, name string, yes bool) (report spec.Report, err error) {
	f := a.newFollower(namedJob("", name, spec.Request{Yes: yes}))
	err = a.withRun(ctx, name, func(ctx context.Context, s *session, run found) (err error) {
		if f.run == (handle{}) {
			// Following would resume a run that was interrupted, so look first.
			if report, err = s.standing(ctx, run); err != nil {
				return err
			}
			if report.Status != spec.StatusWaiting {
				return spec.Problem{Code: spec.CodeRunInProgress,
					Message: fmt.Sprintf("%s is %s, and not waiting for approval", name, report.Status),
					Fix:     fmt.Sprintf("see `sundown status %s`", name)}
			}
			if _, err := os.Stat(run.specFile); run.specFile != "" && err != nil {
				return fault.BadInput("the run began with a spec that is no longer at "+run.specFile,
					"put it back there, or give the run's own command again on a terminal, with -f FILE and without --yes")
			}
			f.run, f.job.file = run.handle, run.specFile
			if yes {
				f.unasked = report.Plan
			}
		}
		report, err = f.follow(ctx, s)
		return err
	})
	return report, err
}

// standing returns the report of a run, be it open or ended.
func (s *session) standing(ctx context.Context, run found) (spec.Report, error) {
	if run.open {
		return s.report(ctx, run.handle)
	}
	return s.result(ctx, run.handle)
}
