package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/calendar"
	"github.com/sundown/sundown/workflows"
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
		return usage("there is a schedule called "+p.ID+" already",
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
