package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// updates handles one update at a time, and tells those who wait that a retry or a skip has come.
type updates struct {
	// lock is also held until the run has read its spec.
	lock workflow.Mutex
	// count is that of the retries and skips that were accepted.
	count int
}

// acquire waits for the updates before this one. Each reads the request, waits, and writes it back, and could undo another's change.
func (u *updates) acquire(ctx workflow.Context) (end func()) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = u.lock.Lock(ctx) // only cancellation is an error
	return u.lock.Unlock
}

// watch returns a function that reports whether a retry or a skip has been accepted since.
func (u *updates) watch() (updated func() bool) {
	before := u.count
	return func() bool { return u.count != before }
}

// handleUpdates registers the approve, skip and retry updates. Each update answers with the run's status.
func (r *run) handleUpdates(ctx workflow.Context) error {
	return errors.Join(
		workflow.SetUpdateHandlerWithOptions(ctx, UpdateApprove, r.approve,
			workflow.UpdateHandlerOptions{Validator: r.checkApproval, Description: "Approve the plan that the run is waiting with"}),
		// Of the updates that have waited for a worker, the SDK runs those of the last handler
		// first. A skip must come after a whole request, which would replace it.
		workflow.SetUpdateHandlerWithOptions(ctx, UpdateSkip, r.retry,
			workflow.UpdateHandlerOptions{Validator: r.checkSkip, Description: "Go on without a step or a dead node"}),
		workflow.SetUpdateHandlerWithOptions(ctx, UpdateRetry, r.retry,
			workflow.UpdateHandlerOptions{Validator: r.checkRetry, Description: "Read the spec again, and rerun what failed"}),
	)
}

// awaitUpdates waits until every update that has arrived is dealt with.
func awaitUpdates(ctx workflow.Context) error {
	return workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) })
}

func (r *run) checkAcceptsUpdates() error {
	if r.state == delegating {
		return r.rejected("this run only waits for the workflow " + ID(r.plan.Spec.Name) + ": send the update to that one")
	}
	return nil
}

func (r *run) checkApproval(approval spec.Approval) error {
	switch {
	case r.state == delegating:
		return r.checkAcceptsUpdates()
	case r.status != spec.StatusWaiting:
		return r.rejected(fmt.Sprintf("the run is %s, and not waiting for approval", r.status))
	case approval.Plan != "" && approval.Plan != r.digest():
		return r.rejected("the plan has changed since you read it")
	case r.signers.Need > 0 && approval.Signature == "":
		return r.badSignature("this run takes only signed approvals")
	}
	return nil
}

func (r *run) approve(ctx workflow.Context, approval spec.Approval) (spec.Status, error) {
	updated := r.updates.watch()
	defer r.updates.acquire(ctx)()
	// The digest is left to the validator, which is not replayed: a later release may work it out differently.
	if r.status != spec.StatusWaiting || updated() {
		return r.status, r.rejected("the plan was withdrawn or approved just before this approval")
	}
	given := spec.ApprovalRecord{Time: workflow.Now(ctx), By: approval.By, Reason: approval.Reason, Plan: r.digest()}
	if r.signers.Need > 0 {
		if err := r.checkSignature(ctx, approval.Signature, &given); err != nil {
			return r.status, err
		}
	}
	r.record.addApproval(given)
	if len(approval.Spec) > 0 && len(r.request.Spec) > 0 {
		r.request.Spec = approval.Spec
	}
	// The run may have been cancelled during the check of the signature.
	if r.status == spec.StatusWaiting && !r.lacksSignatures(ctx) {
		r.setStatus(ctx, spec.StatusRunning, nil)
	}
	return r.status, nil
}

func (r *run) checkSkip(update spec.Request) error {
	if len(update.Skip)+len(update.Dead) == 0 {
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "there is nothing to skip",
			Fix: `write, say, {"skip": ["drain:worker-1"]} or {"dead": ["worker-1"]}`})
	}
	return r.checkRetry(update)
}

func (r *run) checkRetry(update spec.Request) error {
	if update.DryRun {
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "a run that has started cannot become a dry run", Fix: "cancel it instead"})
	}
	if err := r.checkConditions(update); err != nil {
		return err
	}
	sameNodes := slices.Equal(slices.Sorted(slices.Values(update.Nodes)), slices.Sorted(slices.Values(r.request.Nodes)))
	if !sameNodes && (len(update.Nodes) > 0 || isFullInput(update)) {
		return r.rejected(fmt.Sprintf("the unfinished run is for other nodes: %s", strings.Join(r.request.Nodes, ", ")))
	}
	return nil
}

// checkConditions refuses an update whose conditions would go unchecked.
func (r *run) checkConditions(update spec.Request) error {
	switch {
	// Only a run's start makes sure that the template may reach this cluster.
	case update.Template != "" && update.Template != r.request.Template:
		return r.rejected("the unfinished run does not come from that template")
	case update.Expired && !r.onlyIfExpired():
		return r.rejected("the unfinished run does not depend on an expiry")
	// A waiting run is left as it is, with the signatures that it has.
	case update.Plan != "" && (r.approved() || r.status == spec.StatusWaiting) && !slices.Contains([]string{r.digest(), r.begunWith, r.record.lastApproved()}, update.Plan):
		return rejection(spec.Problem{Code: spec.CodePlanChanged, Message: "the unfinished run has another plan than " + update.Plan,
			Fix: fmt.Sprintf("see `sundown status %s`; if that run is out of date, end it with `sundown cancel %[1]s`", r.plan.Spec.Name)})
	case r.approved() && r.signers.Need > 0 && len(lists.Without(update.Lose, r.request.Lose)) > 0:
		return rejection(spec.Problem{Code: spec.CodeSignature, Message: "nobody has signed for losing that data",
			Fix: fmt.Sprintf("move the data; or run `sundown cancel %s`, and start again with --lose", r.plan.Spec.Name)})
	case !isFullInput(update) && (update.Expect != "" || update.File != "" || update.Plan != ""):
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "expect, file and plan count only beside cluster or spec", Fix: "send the whole input again"})
	}
	return nil
}
