package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/calendar"
	"github.com/sundown/sundown/internal/fault"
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

// Schedule is a schedule as the commands show it, also as JSON.
type Schedule struct {
	ID       string `json:"id"`
	Workflow string `json:"workflow"`
	// Name is the cluster's, and UID is set if the schedule is pinned to one.
	Name string `json:"name,omitempty"`
	UID  string `json:"uid,omitempty"`
	// Max is a sweep's cap.
	Max int `json:"max,omitempty"`
	// When is the calendar as it was typed.
	When   string      `json:"when"`
	Paused bool        `json:"paused,omitempty"`
	Next   []time.Time `json:"next"`
	Last   time.Time   `json:"last,omitzero"`
}

// Proposal is a schedule that is yet to be created.
type Proposal struct {
	Schedule
	Calendar calendar.Calendar
	// Input is a spec.Request or a spec.SweepRequest.
	Input any
}

// SetNext fills in the coming runs, and fails if there is none after the given time.
func (p *Proposal) SetNext(after time.Time) error {
	if p.Next = p.Calendar.Next(after, shownRuns); len(p.Next) == 0 {
		return fault.BadInput(fmt.Sprintf("%q has passed, or never comes", p.When), "name a time in the future")
	}
	return nil
}

func (c *Client) withSchedules(ctx context.Context, use func(client.ScheduleClient) error) error {
	if err := c.RequireServer("a schedule"); err != nil {
		return err
	}
	return c.WithSession(ctx, "", func(_ context.Context, s *Session) error { return use(s.client.ScheduleClient()) })
}

// CreateSchedule hands the schedule to Temporal.
func (c *Client) CreateSchedule(ctx context.Context, p Proposal) error {
	// The time may have passed during approval, and Temporal would then silently never fire.
	const margin = 2 * time.Second
	if err := p.SetNext(time.Now().Add(margin)); err != nil {
		return err
	}
	options := client.ScheduleOptions{
		ID:   schedulePrefix + p.ID,
		Spec: p.Calendar.Spec(),
		Action: &client.ScheduleWorkflowAction{
			ID: "sundown-schedule/" + p.ID, Workflow: p.Workflow, Args: []any{p.Input}, TaskQueue: workflows.TaskQueue,
		},
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP,
		// The default is a year.
		CatchupWindow: workflows.CatchUpWindow,
		Memo:          map[string]any{memoSchedule: p.Schedule},
	}
	err := c.withSchedules(ctx, func(schedules client.ScheduleClient) error {
		_, err := schedules.Create(ctx, options)
		return err
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return fault.BadInput("there is a schedule called "+p.ID+" already",
			fmt.Sprintf("remove it with `sundown schedule delete %s`, or name this one with --id", p.ID))
	}
	return err
}

// Schedules lists Sundown's schedules, sorted by ID.
func (c *Client) Schedules(ctx context.Context) ([]Schedule, error) {
	all := []Schedule{}
	err := c.withSchedules(ctx, func(schedules client.ScheduleClient) error {
		entries, err := schedules.List(ctx, client.ScheduleListOptions{})
		if err != nil {
			return err
		}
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
			if s, err := describeSchedule(ctx, schedules, id); err == nil {
				all = append(all, s)
			} else if !errors.Is(err, errNoSchedule) {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(all, func(a, b Schedule) int { return cmp.Compare(a.ID, b.ID) })
	return all, err
}

// DeleteSchedule deletes a schedule, and returns it as it was.
func (c *Client) DeleteSchedule(ctx context.Context, id string) (deleted Schedule, err error) {
	err = c.withSchedules(ctx, func(schedules client.ScheduleClient) (err error) {
		if deleted, err = describeSchedule(ctx, schedules, id); errors.Is(err, errNoSchedule) {
			return fault.BadInput("there is no schedule "+id, "see `sundown schedule list`")
		} else if err != nil {
			return err
		}
		return schedules.GetHandle(ctx, schedulePrefix+id).Delete(ctx)
	})
	return deleted, err
}

var errNoSchedule = errors.New("no such schedule")

// describeSchedule reads back what CreateSchedule stored, with the times as they are now.
func describeSchedule(ctx context.Context, schedules client.ScheduleClient, id string) (Schedule, error) {
	described, err := schedules.GetHandle(ctx, schedulePrefix+id).Describe(ctx)
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return Schedule{}, errNoSchedule
	} else if err != nil {
		return Schedule{}, err
	}
	var s Schedule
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
