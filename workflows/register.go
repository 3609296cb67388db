package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/spec"
)

// The names that callers use, beside those of the workflow functions.
const (
	TaskQueue     = "sundown"
	QueryStatus   = "status"
	QueryPlan     = "plan"
	UpdateApprove = "approve"
	UpdateRetry   = "retry"
	UpdateSkip    = "skip"
)

// ID is the workflow id of a cluster's run. Temporal allows one open run per
// id, which makes the id the cluster's lock.
func ID(name string) string { return "sundown/" + name }

// NewWorker returns a worker with Sundown's workflows and activities.
func NewWorker(c client.Client, a *activities.Activities, options worker.Options) worker.Worker {
	// A stopping worker ends its activities at once, but Terraform may need this long to obey.
	options.WorkerStopTimeout = time.Hour
	// Replaying the largest run on a busy machine can hold one coroutine past the default second.
	options.DeadlockDetectionTimeout = 5 * time.Second
	options.Interceptors = append(options.Interceptors, &activities.FailureReporter{})
	w := worker.New(c, TaskQueue, options)
	if !options.DisableWorkflowWorker {
		Register(w)
	}
	w.RegisterActivity(a)
	return w
}

// Register registers the workflows, with a worker or a replayer.
func Register(w worker.WorkflowRegistry) {
	w.RegisterDynamicWorkflow(unknownWorkflow, workflow.DynamicRegisterOptions{})
	w.RegisterWorkflow(Teardown)
	w.RegisterWorkflow(Preflight)
	w.RegisterWorkflow(RemoveNode)
	w.RegisterWorkflow(Apply)
	w.RegisterWorkflow(Sweep)
	w.RegisterWorkflow(Redeliver)
}

const fixWorkflowType = "write Preflight, Teardown, RemoveNode, Apply or Sweep"

// unknownWorkflow fails a workflow whose type is misspelt. It would otherwise stay open
// for ever, and might hold a cluster's id.
func unknownWorkflow(ctx workflow.Context, _ converter.EncodedValues) error {
	return rejection(spec.Problem{Code: spec.CodeBadInput,
		Message: fmt.Sprintf("there is no workflow type %q", workflow.GetInfo(ctx).WorkflowType.Name),
		Fix:     fixWorkflowType})
}
