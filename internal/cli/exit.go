package cli

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// exitCode is an outcome that has been shown already.
type exitCode int

const (
	exitDone        exitCode = 0
	exitUnexpected  exitCode = 1
	exitUsage       exitCode = 2
	exitRefused     exitCode = 3
	exitBlocked     exitCode = 4
	exitCancelled   exitCode = 5
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func exitCodeOf(status spec.Status) exitCode {
	switch status {
	case spec.StatusRefused:
		return exitRefused
	case spec.StatusBlocked, spec.StatusWaiting:
		return exitBlocked
	case spec.StatusCancelled:
		return exitCancelled
	}
	return exitDone
}

// exit shows err, and returns the exit code that goes with it.
func (a *app) exit(ctx context.Context, err error) int {
	code, shown := errors.AsType[exitCode](err)
	problem, isProblem := asProblem(err)
	_, badSpec := errors.AsType[spec.Error](err)
	switch {
	case a.stdout.Err() != nil:
		a.say("sundown: %v", a.stdout.Err())
		code = exitUnexpected
	case err == nil || shown:
	case ctx.Err() != nil:
		code = exitInterrupted
	case !a.parsed:
		a.say("sundown: %v\nRun `sundown --help` for usage.", err)
		code = exitUsage
	case badSpec || isProblem && problem.Fix == "" && problem.Code == spec.CodeBadInput:
		a.say("%v", problemOr(err))
		code = exitUsage
	case isProblem:
		ui.Problem(a.stderr, problem)
		code = exitUnexpected
		if problem.Code == spec.CodeBadInput {
			code = exitUsage
		}
	default:
		a.say("sundown: %v", err)
		code = exitUnexpected
	}
	return int(code)
}

// asProblem finds the problem in an error of our own, or of a workflow or an update.
func asProblem(err error) (spec.Problem, bool) {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.HasDetails() {
		return activities.Problems(err)[0], true
	}
	return errors.AsType[spec.Problem](err)
}

// problemOr strips what Temporal has wrapped around a problem.
func problemOr(err error) error {
	if problem, ok := asProblem(err); ok {
		return problem
	}
	return err
}
