package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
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

// usage is a mistake in the command line.
func usage(message, fix string) error {
	return spec.Problem{Code: spec.CodeBadInput, Message: message, Fix: fix}
}

// exit shows err, and returns the exit code that goes with it.
func (a *app) exit(ctx context.Context, err error) int {
	code, shown := errors.AsType[exitCode](err)
	problem, isProblem := asProblem(err)
	_, badSpec := errors.AsType[spec.Error](err)
	switch {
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

func problemOr(err error) error {
	if problem, ok := asProblem(err); ok {
		return problem
	}
	return err
}

// conclude shows how a run came out, and returns its exit code. A problem that
// kept the run from starting is shown as a refusal.
func (a *app) conclude(name string, report spec.Report, err error) error {
	if problem, ok := asProblem(err); ok && problem.Code != spec.CodeBadInput && problem.Code != spec.CodeUnexpected {
		report, err = workflows.Refusal(name, problem), nil
	}
	if err != nil {
		return err
	}
	code := exitDone
	switch report.Status {
	case spec.StatusRefused:
		code = exitRefused
	case spec.StatusBlocked, spec.StatusWaiting:
		code = exitBlocked
	case spec.StatusCancelled:
		code = exitCancelled
	}
	if code == exitDone && !a.json {
		ui.Outcome(a.stdout, report)
	} else {
		ui.Outcome(a.stderr, report)
	}
	if a.json {
		if err := printJSON(a, report); err != nil {
			return err
		}
	}
	return code
}

func printJSON[T any](a *app, value T) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
