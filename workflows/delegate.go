package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/spec"
)

// delegate runs the workflow again under its cluster's own id. A schedule or a
// person may start it under any id, and there must still be one run per cluster.
func (r *run) delegate(ctx workflow.Context) (spec.Report, error) {
	name := r.plan.Spec.Name
	if late := checkNotMissed(ctx, "if the cluster is still to go, run `sundown destroy` or schedule it again"); late != nil {
		r.setStatus(ctx, spec.StatusRefused, late)
		return r.report(), nil
	}
	r.plan.Notes = []string{fmt.Sprintf("this run only waits for the workflow %s: send queries and updates to that one", ID(name))}
	r.describe(ctx)
	report, err := runChild(ctx, workflow.GetInfo(ctx).WorkflowType.Name, name, r.request)
	// A child that ran has sent its own notifications.
	if len(report.Problems) > 0 && report.Problems[0].Code == spec.CodeRunInProgress {
		r.notify(ctx, report)
	}
	return report, err
}

// runChild runs a cluster's workflow to its end, and forwards nothing but cancellation.
func runChild(ctx workflow.Context, workflowType, name string, request spec.Request) (spec.Report, error) {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          ID(name),
		WaitForCancellation: true,
		// The default would terminate the child, with no time to let Terraform stop.
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
	var report spec.Report
	err := workflow.ExecuteChildWorkflow(ctx, workflowType, request).Get(ctx, &report)
	if _, taken := errors.AsType[*temporal.ChildWorkflowExecutionAlreadyStartedError](err); taken {
		return Refusal(name, spec.Problem{Code: spec.CodeRunInProgress,
			Message: name + " already has a run, the workflow " + ID(name),
			Fix:     fmt.Sprintf("follow it with `sundown status %[1]s`, or end it with `sundown cancel %[1]s`", name)}), nil
	}
	if temporal.IsCanceledError(err) {
		return emptyReport(name, spec.StatusCancelled), nil
	}
	return report, err
}
