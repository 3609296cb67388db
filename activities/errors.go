package activities

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/spec"
)

// retryable are the codes of failures that may end by themselves. Any other needs a
// person, and retrying would only keep them waiting.
var retryable = []spec.Code{
	spec.CodeSSHNameNotFound, spec.CodeSSHRefused, spec.CodeSSHTimeout, spec.CodeSSHConnection,
	spec.CodeDockerStopped, spec.CodeKubernetesUnreachable, spec.CodeRancherUnreachable,
	spec.CodeTerraformFailed, spec.CodeUnexpected,
}

// errStopping ends an attempt whose worker is shutting down.
var errStopping = errors.New("the worker stopped")

// RetryAfterType is the type of an error whose source has said when to try again.
const RetryAfterType = "retry-after"

// classify turns err into the error that Temporal acts on. It must come last,
// since Temporal looks only at the outermost error. The error carries the progress
// before it, since a failed activity has no result.
func classify(ctx context.Context, err error, progress Progress) error {
	switch cause := context.Cause(ctx); {
	case err == nil:
		return nil
	case temporal.IsCanceledError(cause):
		return temporal.NewCanceledError(progress)
	case errors.Is(cause, errStopping):
		stopped := spec.Problem{Code: spec.CodeInterrupted, Message: cause.Error(), Fix: "run the same command again"}
		return temporal.NewApplicationErrorWithOptions(stopped.Message, string(stopped.Code),
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond, Details: []any{[]spec.Problem{stopped}, progress}})
	}
	problems := fault.Problems(err)
	kind, options := string(problems[0].Code), temporal.ApplicationErrorOptions{
		NonRetryable: slices.ContainsFunc(problems, func(p spec.Problem) bool { return !slices.Contains(retryable, p.Code) }),
		Details:      []any{problems, progress},
	}
	if refusal, _ := errors.AsType[webhook.Refusal](err); refusal.RetryAfter > 0 {
		kind, options.NextRetryDelay = RetryAfterType, refusal.RetryAfter
	}
	return temporal.NewApplicationErrorWithOptions(problems[0].Message, kind, options)
}

// RetryAfter returns the wait that an activity's error asks for, or zero.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.Type() == RetryAfterType {
		return failure.NextRetryDelay()
	}
	return 0
}

// Problems returns the problems in an activity's error.
func Problems(err error) []spec.Problem {
	if err == nil {
		return nil
	}
	var problems []spec.Problem
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case ok && failure.Details(&problems) == nil && len(problems) > 0:
		return problems
	case temporal.IsTimeoutError(err):
		return []spec.Problem{fault.Unexpected("the worker stopped answering")}
	case ok:
		return []spec.Problem{fault.Unexpected(failure.Message())}
	}
	return []spec.Problem{fault.Unexpected(err.Error())}
}

// ProgressOf returns how far an activity had come when it failed, was cancelled or timed out, if the error tells.
func ProgressOf(err error) (progress Progress, ok bool) {
	var details json.RawMessage
	// An error without details leaves them empty.
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		_ = timeout.LastHeartbeatDetails(&details)
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		_ = cancelled.Details(&details)
	} else if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		_ = failure.Details(new([]spec.Problem), &details)
	}
	// The errors of v0.1.0 hold only the removed items.
	err = errors.Join(json.Unmarshal(details, &progress.Removed), json.Unmarshal(details, &progress))
	return progress, err == nil
}
