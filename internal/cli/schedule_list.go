package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/ui"
)

func newScheduleList(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the schedules, with their next runs",
		Example: `  sundown schedule list`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.withSchedules(cmd.Context(), a.listSchedules) },
	}
}

func (a *app) listSchedules(ctx context.Context, schedules client.ScheduleClient) error {
	entries, err := schedules.List(ctx, client.ScheduleListOptions{})
	if err != nil {
		return err
	}
	all := []ui.Schedule{}
	for entries.HasNext() {
		entry, err := entries.Next()
		if err != nil {
			return err
		}
		id, ours := strings.CutPrefix(entry.ID, schedulePrefix)
		if !ours {
			continue
		}
		// The list lags behind: it may hold old times, and schedules that were deleted.
		s, err := describeSchedule(ctx, schedules, id)
		if err == nil {
			all = append(all, s)
		} else if !errors.Is(err, errNoSchedule) {
			return err
		}
	}
	slices.SortFunc(all, func(a, b ui.Schedule) int { return cmp.Compare(a.ID, b.ID) })
	if a.json {
		return printJSON(a, all)
	}
	ui.Schedules(a.stdout, all)
	return nil
}
