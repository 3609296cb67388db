package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

func newCancel(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel NAME",
		Short: "End a run, and say what it leaves behind",
		Long: `Cancel stops the running step and ends the run. If the cluster is still there,
the nodes that the run cordoned are uncordoned. Nothing that was removed comes back.`,
		Example:           `  sundown cancel staging`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.cancel(cmd.Context(), args[0])
			// The run has ended, which is what was asked for.
			if err = a.showOutcome(cmd.Context(), args[0], report, err); !errors.Is(err, exitCancelled) && !errors.Is(err, exitRefused) {
				return err
			}
			return nil
		},
	}
}

func (a *app) cancel(ctx context.Context, name string) (report spec.Report, err error) {
	f := a.newFollower(new(runOptions).namedJob(name))
	f.cancelled = true
	err = a.runs.WithLatest(ctx, name, func(ctx context.Context, s *runs.Session, run runs.Run) (err error) {
		if f.handle = run.Handle; !run.Open {
			a.say("The run of %s has ended already.", name)
			report, err = s.Result(ctx, run.Handle)
			return err
		}
		if err := s.Cancel(ctx, run.Handle); err != nil {
			return err
		}
		// A query is answered only after the cancellation has withdrawn the pending
		// steps. From then on a worker can find nothing to do but uncordon.
		if err = s.RequireWorker(ctx); err == nil {
			_, err = s.Report(ctx, run.Handle)
		}
		if err != nil {
			a.say("The cancellation is recorded, and ends the run as soon as a worker takes it up.")
			return err
		}
		report, err = f.follow(ctx, s)
		return err
	})
	return report, err
}
