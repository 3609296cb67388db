package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/calendar"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/workflows"
)

const (
	// schedulePrefix sets Sundown's schedules apart from the others in a namespace.
	schedulePrefix = "sundown/"
	// memoSchedule holds what the schedule's author was shown.
	memoSchedule = "sundown"
	// shownRuns is how many of the coming runs are shown.
	shownRuns = 3
)

// register hands the schedule to Temporal.
func (p proposal) register(ctx context.Context, schedules client.ScheduleClient) error {
	// Approval takes its time, and Temporal would silently never fire for a moment that passes as it is told.
	const margin = 2 * time.Second
	if err := p.checkAhead(time.Now().Add(margin)); err != nil {
		return err
	}
	_, err := schedules.Create(ctx, client.ScheduleOptions{
		ID:   schedulePrefix + p.ID,
		Spec: scheduleSpec(p.calendar),
		Action: &client.ScheduleWorkflowAction{
			ID: "sundown-schedule/" + p.ID, Workflow: p.Workflow, Args: []any{p.input}, TaskQueue: workflows.TaskQueue,
		},
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		// The default is a year.
		CatchupWindow: workflows.CatchUp,
		Memo:          map[string]any{memoSchedule: p.Schedule},
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return fault.BadInput("there is a schedule called "+p.ID+" already",
			fmt.Sprintf("remove it with `sundown schedule delete %s`, or name this one with --id", p.ID))
	}
	return err
}

func scheduleSpec(c calendar.Calendar) client.ScheduleSpec {
	s := client.ScheduleSpec{TimeZoneName: c.Zone().String()}
	switch t := c.Once; {
	case c.Interval > 0:
		s.Intervals = []client.ScheduleIntervalSpec{{Every: c.Interval}}
	case !t.IsZero():
		s.Calendars = []client.ScheduleCalendarSpec{{
			Year: ranges(t.Year()), Month: ranges(int(t.Month())), DayOfMonth: ranges(t.Day()),
			Hour: ranges(t.Hour()), Minute: ranges(t.Minute()), Second: ranges(t.Second()),
		}}
	default:
		r := c.Rule()
		s.Calendars = []client.ScheduleCalendarSpec{{
			Month: ranges(r.Months...), DayOfMonth: ranges(r.Days...), DayOfWeek: ranges(r.Weekdays...),
			Hour: ranges(r.Hours...), Minute: ranges(r.Minutes...),
		}}
	}
	return s
}

// ranges joins ascending values that follow one another, which keeps `temporal schedule describe` readable.
func ranges(values ...int) []client.ScheduleRange {
	var joined []client.ScheduleRange
	for _, v := range values {
		if last := len(joined) - 1; last >= 0 && joined[last].End == v-1 {
			joined[last].End = v
		} else {
			joined = append(joined, client.ScheduleRange{Start: v, End: v})
		}
	}
	return joined
}

var errNoSchedule = errors.New("no such schedule")

// describeSchedule reads back what register stored, with the times as they are now.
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
