package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/calendar"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// scheduleOptions are the flags of schedule create.
type scheduleOptions struct {
	runOptions
	id, at, every   string
	unpinned, sweep bool
	sweepRequest    spec.SweepRequest
}

func newScheduleCreate(a *app) *cobra.Command {
	o := scheduleOptions{runOptions: runOptions{goal: plan.Teardown}}
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Schedule one cluster's teardown, or the sweep",
		Long: `Create shows today's plan and the next runs, and asks for approval. The schedule
is pinned to the cluster that exists now, and leaves a later one of that name.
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
	addSweepFlags(cmd, &o.sweepRequest)
	flags := cmd.Flags()
	flags.StringVar(&o.at, "at", "", "run once, at this `TIME` with its zone, or after a while, as \"in 2h\"")
	flags.StringVar(&o.every, "every", "", "run on this `CALENDAR`: days, time and zone; cron and zone; or an interval")
	flags.StringVar(&o.id, "id", "", "call the schedule `ID` (default: the cluster's name, or sweep)")
	flags.BoolVar(&o.unpinned, "unpinned", false, "take whichever cluster has the name at the time")
	flags.BoolVar(&o.sweep, "sweep", false, "schedule sweep --execute instead of one cluster's teardown")
	cobra.CheckErr(flags.MarkHidden("accept-new-host-keys"))
	cmd.MarkFlagsOneRequired("at", "every")
	cmd.MarkFlagsMutuallyExclusive("at", "every")
	cmd.MarkFlagsMutuallyExclusive("unpinned", "expect")
	for _, flag := range []string{"file", "cluster", "expect", "unpinned", "skip", "dead", "live", "missing-ok", "lose", "reason"} {
		cmd.MarkFlagsMutuallyExclusive("sweep", flag)
	}
	return cmd
}

func (a *app) createSchedule(ctx context.Context, o *scheduleOptions) error {
	p, err := o.propose()
	if err = cmp.Or(err, a.runs.RequireServer("a schedule")); err != nil {
		return err
	}
	if !o.request.Yes && !o.request.DryRun && !ui.IsTerminal(a.stdin) {
		return noTerminal("add --yes to approve the schedule unseen, or --dry-run to see it")
	}
	preview := a.previewTeardown
	if o.sweep {
		preview = a.previewSweep
	}
	if err := preview(ctx, o, &p); err != nil {
		return err
	}
	if err := p.SetNext(time.Now()); err != nil {
		return err
	}
	ui.Proposal(a.stderr, p.Schedule, workflows.CatchUpWindow)
	if !o.request.DryRun {
		if err := a.confirmAndCreate(ctx, p, o.request.Yes); err != nil {
			return err
		}
	}
	if a.json {
		return printJSON(a, p.Schedule)
	}
	return nil
}

// propose checks the flags. It contacts nothing.
func (o *scheduleOptions) propose() (p runs.Proposal, err error) {
	flag, parse := "--every", calendar.Every
	if o.at != "" {
		flag, parse = "--at", calendar.At
	}
	p.ID, p.When = o.id, cmp.Or(o.at, o.every)
	p.Calendar, err = parse(p.When)
	if bad, ok := errors.AsType[spec.Error](err); ok {
		return p, fault.BadInput(flag+": "+bad.Message, bad.Fix)
	}
	switch err := o.sweepRequest.Validate(); {
	case err != nil:
		return p, fault.BadInput(err.Error(), "")
	case o.id != "" && spec.ValidateName(o.id) != nil:
		return p, fault.BadInput("--id is not a valid name", "use letters, digits, dots, hyphens and underscores")
	case o.acceptNewKeys:
		return p, fault.BadInput("a schedule reads the spec as it is written", "set ssh.hostKeys: accept-new there")
	}
	err = p.SetNext(time.Now())
	return p, err
}

// previewTeardown has the worker plan the very run that is to be scheduled, and pins the cluster that it finds.
func (a *app) previewTeardown(ctx context.Context, o *scheduleOptions, p *runs.Proposal) error {
	j, err := o.load()
	if err != nil {
		return err
	}
	j.Request.Spec, j.Request.Cluster, j.Request.File, j.Request.DryRun = nil, j.Name, j.SpecFile, true
	j.Request.MissingOK = j.Request.MissingOK || o.unpinned
	report, err := a.run(ctx, j)
	if _, rejected := runs.AsProblem(err); rejected && j.SpecFile != "" {
		a.say("The worker must read %s itself at every run. If it cannot, put the spec in its folder and use --cluster.", j.SpecFile)
	}
	if err != nil || report.Status != spec.StatusPlanned {
		return a.showOutcome(ctx, j.Name, report, err)
	}
	if !o.unpinned {
		if report.Cluster == nil {
			return a.showOutcome(ctx, j.Name, report, spec.Problem{Code: spec.CodeIdentityChanged,
				Message: "there is no cluster to pin the schedule to: neither Rancher nor a kubeconfig shows one",
				Fix:     "add --unpinned to take whatever the spec describes at the time"})
		}
		p.UID = report.Cluster.UID
	}
	a.say("")
	a.printer.Plan(a.stderr, report)
	j.Request.Expect, j.Request.DryRun, j.Request.Yes = p.UID, false, true
	p.ID, p.Workflow, p.Name, p.Input = cmp.Or(p.ID, j.Name), j.Workflow, j.Name, j.Request
	return nil
}

// previewSweep shows what a sweep would tear down now.
func (a *app) previewSweep(ctx context.Context, o *scheduleOptions, p *runs.Proposal) error {
	report, err := a.runs.Sweep(ctx, o.sweepRequest, "")
	if err != nil {
		return err
	}
	ui.Sweep(a.stderr, report)
	a.say("")
	request := o.sweepRequest
	request.Execute = true
	p.ID, p.Workflow, p.Max, p.Input = cmp.Or(p.ID, "sweep"), runs.WorkflowSweep, request.Max, request
	return nil
}

func (a *app) confirmAndCreate(ctx context.Context, p runs.Proposal, yes bool) error {
	if !yes {
		want := phrase{p.Name, "the cluster's name"}
		if p.Name == "" {
			want = phrase{"sweep", "the command's name"}
		}
		if approved, err := a.confirm(ctx, "Nobody will be asked again, except for signatures.", want, ctx.Err); err != nil {
			return err
		} else if !approved {
			a.say("Declined. Nothing was scheduled.")
			return exitCancelled
		}
	}
	if err := a.runs.CreateSchedule(ctx, p); err != nil {
		return err
	}
	a.say("Scheduled. Call it off with `sundown schedule delete %s`.", p.ID)
	return nil
}
