package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/calendar"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// scheduleOptions are the flags of schedule create.
type scheduleOptions struct {
	runOptions
	id, at, every   string
	unpinned, sweep bool
	pass            spec.SweepRequest
}

func newScheduleCreate(a *app) *cobra.Command {
	o := scheduleOptions{runOptions: runOptions{goal: plan.Teardown}}
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Schedule one cluster's teardown, or the sweep",
		Long: `Create shows today's plan and the next runs, and asks for approval. The schedule
is pinned to the cluster that exists now, and spares a later one of that name.
Each run reads the spec again, so protect holds whenever it was set.

It needs a lasting server: sundown serve, or a team's Temporal with a worker.`,
		Example: `  sundown schedule create --at "2027-01-15 19:00 Europe/Berlin"
  sundown schedule create --cluster staging --every "Fridays 19:00 Europe/Berlin" --unpinned
  sundown schedule create --sweep --every 1h --max 3`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !o.sweep && (cmd.Flags().Changed("max") || cmd.Flags().Changed("warn")) {
				return fault.BadInput("--max and --warn are for a sweep", "add --sweep, or leave them out")
			}
			return a.createSchedule(cmd.Context(), &o)
		},
	}
	o.addSpecFlags(cmd)
	o.addApprovalFlags(cmd)
	addSweepFlags(cmd, &o.pass)
	flags := cmd.Flags()
	flags.StringVar(&o.at, "at", "", "run once, at this `TIME` with its zone")
	flags.StringVar(&o.every, "every", "", "run on this `CALENDAR`: days, time and zone; cron and zone; or an interval")
	flags.StringVar(&o.id, "id", "", "call the schedule `ID` (default: the cluster's name, or sweep)")
	flags.BoolVar(&o.unpinned, "unpinned", false, "take whichever cluster has the name at the time")
	flags.BoolVar(&o.sweep, "sweep", false, "schedule sweep --execute instead of one cluster's teardown")
	cobra.CheckErr(flags.MarkHidden("accept-new-host-keys"))
	cmd.MarkFlagsOneRequired("at", "every")
	cmd.MarkFlagsMutuallyExclusive("at", "every")
	cmd.MarkFlagsMutuallyExclusive("unpinned", "expect")
	for _, flag := range []string{"file", "cluster", "expect", "unpinned", "skip", "dead", "live", "missing-ok", "lose"} {
		cmd.MarkFlagsMutuallyExclusive("sweep", flag)
	}
	return cmd
}

// proposal is a schedule that awaits approval.
type proposal struct {
	ui.Schedule
	calendar calendar.Calendar
	// input is a spec.Request or a spec.SweepRequest.
	input any
}

func (a *app) createSchedule(ctx context.Context, o *scheduleOptions) error {
	p, err := o.propose()
	if err != nil {
		return err
	}
	return a.withSchedules(ctx, func(ctx context.Context, schedules client.ScheduleClient) error {
		if !o.request.Yes && !o.request.DryRun && !ui.IsTerminal(a.stdin) {
			return fault.BadInput("there is no terminal on which to ask for approval", "add --yes to approve the schedule unseen, or --dry-run to see it")
		}
		rehearse := a.rehearseTeardown
		if o.sweep {
			rehearse = a.rehearseSweep
		}
		if err := rehearse(ctx, o, &p); err != nil {
			return err
		}
		p.Next = p.calendar.Next(time.Now(), shownRuns)
		ui.Proposal(a.stderr, p.Schedule, workflows.CatchUp)
		if !o.request.DryRun {
			if err := a.establish(ctx, schedules, p, o.request.Yes); err != nil {
				return err
			}
		}
		if a.json {
			return printJSON(a, p.Schedule)
		}
		return nil
	})
}

// propose checks the flags. It contacts nothing.
func (o *scheduleOptions) propose() (p proposal, err error) {
	flag, parse := "--every", calendar.Every
	if o.at != "" {
		flag, parse = "--at", calendar.At
	}
	p.ID, p.When = o.id, cmp.Or(o.at, o.every)
	p.calendar, err = parse(p.When)
	if mistake, ok := errors.AsType[spec.Error](err); ok {
		return p, fault.BadInput(flag+": "+mistake.Message, mistake.Fix)
	}
	if err := o.pass.Validate(); err != nil {
		return p, fault.BadInput(err.Error(), "")
	}
	switch {
	case o.id != "" && spec.ValidateName(o.id) != nil:
		return p, fault.BadInput("--id is not a valid name", "use letters, digits, dots, hyphens and underscores")
	case o.acceptNewKeys:
		return p, fault.BadInput("a schedule reads the spec as it is written", "set ssh.hostKeys: accept-new there")
	}
	return p, p.checkAhead(time.Now())
}

func (p proposal) checkAhead(now time.Time) error {
	if len(p.calendar.Next(now, 1)) == 0 {
		return fault.BadInput(fmt.Sprintf("%q has passed, or never comes", p.When), "name a time in the future")
	}
	return nil
}

// rehearseTeardown has the worker plan the very run that is to be scheduled, and pins the cluster that it finds.
func (a *app) rehearseTeardown(ctx context.Context, o *scheduleOptions, p *proposal) error {
	j, err := o.load()
	if err != nil {
		return err
	}
	j.request.Spec, j.request.Cluster, j.request.File, j.request.DryRun = nil, j.name, j.file, true
	j.request.MissingOK = j.request.MissingOK || o.unpinned
	report, err := a.launch(ctx, j)
	if _, rejected := asProblem(err); rejected && j.file != "" {
		a.say("The worker must read %s itself at every run. If it cannot, put the spec in its folder and use --cluster.", j.file)
	}
	if err != nil || report.Status != spec.StatusPlanned {
		return a.conclude(ctx, j.name, report, err)
	}
	if !o.unpinned {
		if report.Cluster == nil {
			return a.conclude(ctx, j.name, report, spec.Problem{Code: spec.CodeIdentityChanged,
				Message: "there is no cluster to pin the schedule to: neither Rancher nor a kubeconfig shows one",
				Fix:     "add --unpinned to take whatever the spec describes at the time"})
		}
		p.UID = report.Cluster.UID
	}
	a.say("")
	ui.Plan(a.stderr, report)
	j.request.Expect, j.request.DryRun, j.request.Yes = p.UID, false, true
	p.ID, p.Workflow, p.Name, p.input = cmp.Or(p.ID, j.name), j.workflow, j.name, j.request
	return nil
}

// rehearseSweep shows what a pass would take now.
func (a *app) rehearseSweep(ctx context.Context, o *scheduleOptions, p *proposal) error {
	report, err := a.sweep(ctx, o.pass, "")
	if err != nil {
		return err
	}
	ui.Sweep(a.stderr, report)
	a.say("")
	pass := o.pass
	pass.Execute = true
	p.ID, p.Workflow, p.Max, p.input = cmp.Or(p.ID, "sweep"), workflowSweep, pass.Max, pass
	return nil
}

// establish makes the schedule, once it is approved.
func (a *app) establish(ctx context.Context, schedules client.ScheduleClient, p proposal, approved bool) error {
	if !approved {
		phrase := cmp.Or(p.Name, "sweep")
		fmt.Fprintf(a.stderr, "Nobody will be asked again. To go ahead, type %s: ", phrase)
		select {
		case answer := <-a.typed():
			if strings.TrimSpace(answer) != phrase {
				a.say("Declined. Nothing was scheduled.")
				return exitCancelled
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := p.register(ctx, schedules); err != nil {
		return err
	}
	a.say("Scheduled. Call it off with `sundown schedule delete %s`.", p.ID)
	return nil
}
