package cli

import (
	"context"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
)

func newSchedule(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Tear a cluster down later, or sweep regularly",
		Long:  "Schedules live on a lasting server: `sundown serve`, or a team's Temporal.",
		Example: `  sundown schedule create --cluster staging --at "2027-01-15 19:00 Europe/Berlin"
  sundown schedule list`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newScheduleCreate(a), newScheduleList(a), newScheduleDelete(a))
	return cmd
}

func (a *app) withSchedules(ctx context.Context, use func(context.Context, client.ScheduleClient) error) error {
	if embedded, err := a.embedded(); err != nil {
		return err
	} else if embedded {
		return needsServer("a schedule")
	}
	return a.withSession(ctx, "", func(ctx context.Context, s *session) error { return use(ctx, s.client.ScheduleClient()) })
}
