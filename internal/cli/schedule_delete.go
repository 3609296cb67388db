package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/fault"
)

func newScheduleDelete(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "delete ID",
		Short:   "Delete a schedule; a run that it has started goes on",
		Example: `  sundown schedule delete staging`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSchedules(cmd.Context(), func(ctx context.Context, schedules client.ScheduleClient) error {
				return a.deleteSchedule(ctx, schedules, args[0])
			})
		},
	}
}

func (a *app) deleteSchedule(ctx context.Context, schedules client.ScheduleClient, id string) error {
	s, err := describeSchedule(ctx, schedules, id)
	if errors.Is(err, errNoSchedule) {
		return fault.BadInput("there is no schedule "+id, "see `sundown schedule list`")
	} else if err != nil {
		return err
	}
	if err := schedules.GetHandle(ctx, schedulePrefix+id).Delete(ctx); err != nil {
		return err
	}
	a.say("Deleted the schedule %s.", id)
	if !s.Last.IsZero() {
		a.say("A run that it has started goes on: see `sundown status --all`.")
	}
	if a.json {
		return printJSON(a, s)
	}
	return nil
}
