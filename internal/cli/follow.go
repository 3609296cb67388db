package cli

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/signers"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// follower shows one run's progress and asks for its approval. It is a runs.Observer.
type follower struct {
	*app
	job      job
	session  *runs.Session
	handle   runs.Handle
	progress ui.Progress
	// preapproved is the digest of the one plan that this command approves without a prompt.
	preapproved string
	// signingKey is set for the command that can sign a plan. signed is the digest that it last signed.
	signingKey func(context.Context, spec.SignaturesReport) (ssh.Signer, error)
	signed     string
	// These are set once this command has cancelled the run, printed a plan, and passed on the spec file's protect.
	cancelled, planShown, protectSent bool
}

func (a *app) newFollower(j job) *follower {
	return &follower{app: a, job: j, preapproved: j.Request.Plan, progress: ui.NewProgress(a.stderr)}
}

func (f *follower) follow(ctx context.Context, s *runs.Session) (spec.Report, error) {
	f.session = s
	defer f.progress.Pause()
	return s.Follow(ctx, f.handle, f)
}

// Show shows the run's progress. With --yes, the plan comes between preflight and the first change.
func (f *follower) Show(ctx context.Context, now runs.Snapshot) {
	f.lastShown = now.Report
	begun := slices.ContainsFunc(now.Tallies, func(t spec.Tally) bool { return t.Step != spec.StepPreflight })
	if f.job.approvesInAdvance() && !f.planShown && begun && now.Status != spec.StatusWaiting {
		preflight := runs.Snapshot{Report: now.Report}
		preflight.Phases, preflight.Tallies = nil, now.Tallies[:1]
		f.progress.Update(preflight)
		// If the query fails, it is tried again with the next snapshot.
		if approved, err := f.session.ApprovedPlan(ctx, f.handle); err == nil {
			f.showPlan(approved)
		}
	}
	f.progress.Update(now)
}

// Redraw keeps the spinner turning, except below a prompt, where the table would appear a second time.
func (f *follower) Redraw(now runs.Snapshot) {
	if now.Status != spec.StatusWaiting {
		f.progress.Update(now)
	}
}

// Respond gets a waiting run its answer, and stops following a blocked one.
func (f *follower) Respond(ctx context.Context, report spec.Report) (bool, error) {
	if report.Status == spec.StatusRunning && !f.protectSent && f.session.IsShared() {
		return true, f.sendProtect(ctx)
	}
	if f.cancelled || report.Status != spec.StatusWaiting {
		return f.cancelled || report.Status != spec.StatusBlocked, nil
	}
	return f.seekApproval(ctx, report)
}

// sendProtect passes on a protect that has been added to the spec file, which a worker on another machine cannot read.
func (f *follower) sendProtect(ctx context.Context) error {
	request := f.job.Request
	if now, err := spec.Load(f.job.SpecFile); err == nil && now.Protect && now.Name == f.job.Name {
		if request.Spec, err = json.Marshal(now); err != nil {
			return err
		}
		_, err = f.session.Retry(ctx, f.handle, request)
		// A run that rejects the rest of the spec keeps its protect. After any other error, the next snapshot tries again.
		_, rejected := runs.AsProblem(err)
		f.protectSent = err == nil || rejected
	}
	return nil
}

func (f *follower) showPlan(report spec.Report) {
	f.progress.Pause()
	f.say("")
	f.printer.Plan(f.stderr, report)
	f.planShown = true
}

var errAnsweredElsewhere = errors.New("someone else has approved, cancelled or replaced the plan")

// seekApproval shows a waiting run's plan, and reports whether the run got an answer.
func (f *follower) seekApproval(ctx context.Context, report spec.Report) (bool, error) {
	if f.job.detach || f.signed == report.Plan {
		return false, nil
	}
	preapproved := f.preapproved == report.Plan
	f.preapproved = ""
	// A run takes its own --yes without waiting. If it waits all the same, its plan
	// has grown or another command has replaced it, and that needs a person.
	if !preapproved && (f.job.approvesInAdvance() || !ui.IsTerminal(f.stdin)) || report.Signatures != nil && f.signingKey == nil {
		f.showPlan(aboveOutcome(report))
		return false, nil
	}
	f.showPlan(report)
	var key ssh.Signer
	if report.Signatures != nil {
		var err error
		if key, err = f.signingKey(ctx, *report.Signatures); err != nil {
			return false, err
		}
	}
	if preapproved {
		return true, f.approve(ctx, report, key)
	}
	approved, err := f.confirm(ctx, "This cannot be undone.", f.job.phrase, func() error {
		now, err := f.session.Report(ctx, f.handle)
		if err == nil && (now.Status != spec.StatusWaiting || now.Plan != report.Plan) {
			return errAnsweredElsewhere
		}
		return err
	})
	switch {
	case errors.Is(err, errAnsweredElsewhere):
		return true, nil
	case err != nil:
		return false, err
	case approved:
		return true, f.approve(ctx, report, key)
	}
	f.cancelled = true
	return true, f.session.Cancel(ctx, f.handle)
}

// approve approves the very plan that was shown, less what has been taken out of its spec meanwhile. key may be nil.
func (f *follower) approve(ctx context.Context, shown spec.Report, key ssh.Signer) (err error) {
	approval := spec.Approval{Plan: shown.Plan, By: f.job.Request.By, Reason: f.job.Request.Reason}
	if key != nil {
		if approval.Signature, err = signers.Sign(spec.TextToSign(shown.Name, shown.Run.ID, shown.Plan), key); err != nil {
			return err
		}
	}
	if f.job.SpecFile != "" {
		now, err := loadSpec(f.job.SpecFile)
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
	err = f.session.Approve(ctx, f.handle, approval)
	if problem, rejected := runs.AsProblem(err); rejected && problem.Code != spec.CodeSignature {
		// Someone else was quicker, or the plan has changed. The next snapshot shows which.
		return nil
	}
	if err == nil && key != nil {
		f.signed = shown.Plan
		f.say("Signed with the key %s.", ssh.FingerprintSHA256(key.PublicKey()))
	}
	return err
}
