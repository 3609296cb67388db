package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// show shows a run's progress. With --yes, the plan comes between preflight and the first change.
func (f *follower) show(ctx context.Context, s *session, now ui.Snapshot) {
	begun := slices.ContainsFunc(now.Tallies, func(t spec.Tally) bool { return t.Step != spec.StepPreflight })
	if f.job.request.Yes && !f.planShown && begun && now.Status != spec.StatusWaiting {
		checked := ui.Snapshot{Report: now.Report}
		checked.Phases, checked.Tallies = nil, now.Tallies[:1]
		f.progress.Update(checked)
		// After a failure, the next look asks again.
		if approved, err := s.query(ctx, f.run, workflows.QueryPlan); err == nil {
			f.showPlan(approved)
		}
	}
	f.progress.Update(now)
}

func (f *follower) showPlan(report spec.Report) {
	f.progress.Pause()
	f.say("")
	ui.Plan(f.stderr, report)
	f.planShown = true
}

// seekApproval shows a waiting run's plan, and reports whether the run got an answer.
func (f *follower) seekApproval(ctx context.Context, s *session, report spec.Report) (bool, error) {
	f.showPlan(report)

	// A run takes its own --yes without waiting. If it waits all the same, its plan
	// has grown or another command has replaced it, and that needs a person.
	if f.unasked != "" && f.unasked == report.Plan {
		f.unasked = ""
		return true, f.approve(ctx, s, report)
	}
	if f.job.request.Yes || !ui.IsTerminal(f.stdin) {
		return false, nil
	}

	f.discardTyped()
	fmt.Fprintf(f.stderr, "This cannot be undone. To go ahead, type %s, %s: ", f.job.phraseIs, f.job.phrase)
	for {
		select {
		case answer := <-f.typed():
			f.say("")
			if strings.TrimSpace(answer) == f.job.phrase {
				return true, f.approve(ctx, s, report)
			}
			f.ending = true
			return true, s.cancel(ctx, f.run)
		case <-time.After(500 * time.Millisecond):
			// Someone else may approve or cancel meanwhile.
			if now, err := s.report(ctx, f.run); err != nil || now.Status != spec.StatusWaiting || now.Plan != report.Plan {
				f.say("")
				return true, err
			}
		case <-ctx.Done():
			f.say("")
			return false, ctx.Err()
		}
	}
}

// approve approves the very plan that was shown, less what its spec has withdrawn meanwhile.
func (f *follower) approve(ctx context.Context, s *session, shown spec.Report) error {
	approval := spec.Approval{Plan: shown.Plan}
	if f.job.file != "" {
		now, err := loadSpec(f.job.file)
		if err != nil {
			return err
		}
		if f.job.acceptNewKeys {
			now.SSH.HostKeys = spec.HostKeysAcceptNew
		}
		if approval.Spec, err = json.Marshal(now); err != nil {
			return err
		}
	}
	_, err := update(ctx, s, f.run, workflows.UpdateApprove, approval)
	if _, overtaken := asProblem(err); overtaken {
		// Someone else was quicker, or the plan has changed. The next look shows which.
		return nil
	}
	return err
}
