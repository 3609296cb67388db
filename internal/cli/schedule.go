package cli

import (
	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/ui"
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

func newScheduleList(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the schedules, with their next runs",
		Example: `  sundown schedule list`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, err := a.runs.Schedules(cmd.Context())
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a, all)
			}
			ui.Schedules(a.stdout, all)
			return nil
		},
	}
}

func newScheduleDelete(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "delete ID",
		Short:   "Delete a schedule; a run that it has started goes on",
		Example: `  sundown schedule delete staging`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			deleted, err := a.runs.DeleteSchedule(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			a.say("Deleted the schedule %s.", deleted.ID)
			if !deleted.Last.IsZero() {
				a.say("A run that it has started goes on: see `sundown status --all`.")
			}
			if a.json {
				return printJSON(a, deleted)
			}
			return nil
		},
	}
}
