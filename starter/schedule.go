package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/sundown/sundown/internal/ui"
)

const (
	// schedulePrefix sets Sundown's schedules apart from the others in a namespace.
	schedulePrefix = "sundown/"
	// memoSchedule holds what the schedule's author was shown.
	memoSchedule = "sundown"
	// shownRuns is how many of the coming runs are shown.
	shownRuns = 3
)

func newSchedule(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Tear a cluster down later, or sweep regularly",
		Long:  "Schedules live on a lasting server: `sundown serve`, or a team's Temporal.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newScheduleCreate(a), &cobra.Command{
		Use:     "list",
		Short:   "List the schedules, with their next runs",
		Example: `  sundown schedule list`,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.withSchedules(cmd.Context(), a.listSchedules) },
	}, &cobra.Command{
		Use:     "delete ID",
		Short:   "Delete a schedule; a run that it has started goes on",
		Example: `  sundown schedule delete staging`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSchedules(cmd.Context(), func(ctx context.Context, schedules client.ScheduleClient) error {
				return a.deleteSchedule(ctx, schedules, args[0])
			})
		},
	})
	return cmd
}

func (a *app) withSchedules(ctx context.Context, use func(context.Context, client.ScheduleClient) error) error {
	if options, err := a.shared(); err != nil {
		return err
	} else if options.HostPort == "" {
		return needsServer("a schedule")
	}
	return a.withSession(ctx, "", func(ctx context.Context, s *session) error { return use(ctx, s.client.ScheduleClient()) })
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

var errNoSchedule = errors.New("no such schedule")

func describeSchedule(ctx context.Context, schedules client.ScheduleClient, id string) (ui.Schedule, error) {
	described, err := schedules.GetHandle(ctx, schedulePrefix+id).Describe(ctx)
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return ui.Schedule{}, errNoSchedule
	} else if err != nil {
		return ui.Schedule{}, err
	}
	var s ui.Schedule
	if err := converter.GetDefaultDataConverter().FromPayload(described.Memo.GetFields()[memoSchedule], &s); err != nil {
		return s, err
	}
	zone, err := time.LoadLocation(described.Schedule.Spec.TimeZoneName)
	if err != nil {
		return s, err
	}
	s.ID, s.Paused, s.Next = id, described.Schedule.State.Paused, []time.Time{}
	for _, next := range described.Info.NextActionTimes[:min(len(described.Info.NextActionTimes), shownRuns)] {
		s.Next = append(s.Next, next.In(zone))
	}
	for _, action := range described.Info.RecentActions {
		s.Last = action.ScheduleTime.In(zone)
	}
	return s, nil
}

func (a *app) deleteSchedule(ctx context.Context, schedules client.ScheduleClient, id string) error {
	s, err := describeSchedule(ctx, schedules, id)
	if errors.Is(err, errNoSchedule) {
		return usage("there is no schedule "+id, "see `sundown schedule list`")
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
