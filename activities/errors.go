package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// passing are the faults that may go away by themselves. Any other needs a
// person, and retrying would only keep them waiting.
var passing = []spec.Code{
	spec.CodeSSHNameNotFound, spec.CodeSSHRefused, spec.CodeSSHTimeout, spec.CodeSSHConnection,
	spec.CodeDockerStopped, spec.CodeKubernetesUnreachable, spec.CodeRancherUnreachable,
	spec.CodeTerraformFailed, spec.CodeUnexpected,
}

// errStopping ends an attempt whose worker is shutting down.
var errStopping = errors.New("the worker stopped")

// classify turns err into the error that Temporal acts on. It must come last,
// since Temporal looks only at the outermost error.
func classify(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case err == nil:
		return nil
	case temporal.IsCanceledError(cause):
		return cause
	case errors.Is(cause, errStopping):
		return temporal.NewApplicationErrorWithOptions(cause.Error(), "interrupted",
			temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond})
	}
	problems := flatten(err)
	return temporal.NewApplicationErrorWithOptions(problems[0].Message, string(problems[0].Code), temporal.ApplicationErrorOptions{
		NonRetryable: slices.ContainsFunc(problems, func(p spec.Problem) bool { return !slices.Contains(passing, p.Code) }),
		Details:      []any{problems},
	})
}

// Problems returns what a failed activity had to say.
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
		return []spec.Problem{unexpected("the worker stopped answering")}
	case ok:
		return []spec.Problem{unexpected(failure.Message())}
	}
	return []spec.Problem{unexpected(err.Error())}
}

// flatten lists the problems that were joined into err.
func flatten(err error) []spec.Problem {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var problems []spec.Problem
		for _, part := range joined.Unwrap() {
			problems = append(problems, flatten(part)...)
		}
		return problems
	}
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		return []spec.Problem{problem}
	}
	return []spec.Problem{unexpected(err.Error())}
}

func unexpected(message string) spec.Problem {
	return spec.Problem{Code: spec.CodeUnexpected, Message: message, Fix: "run the same command again"}
}

// inspect runs a preflight check. What it finds wrong is its result and not its
// error, so that a refusal is never retried.
func inspect[T any](ctx context.Context, node string, check func(context.Context) (T, error)) (plan.Finding[T], error) {
	return work(ctx, node, func(ctx context.Context, _ *pulse) (plan.Finding[T], error) {
		facts, err := check(ctx)
		return plan.Finding[T]{Facts: facts, Problems: flatten(err)}, ctx.Err()
	})
}
