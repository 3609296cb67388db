package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// exitCode is the error for an outcome that has been shown already.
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

// exitCodes leaves out the statuses that exit with exitDone.
var exitCodes = map[spec.Status]exitCode{
	spec.StatusRefused:   exitRefused,
	spec.StatusBlocked:   exitBlocked,
	spec.StatusWaiting:   exitBlocked,
	spec.StatusCancelled: exitCancelled,
}

// showOutcome shows how a run came out, and returns its exit code. A problem that
// kept the run from starting is shown as a refusal.
func (a *app) showOutcome(ctx context.Context, name string, report spec.Report, err error) error {
	if ctx.Err() != nil && err != nil {
		return cmp.Or(a.printInterrupted(name, err), ctx.Err())
	}
	if problem, ok := runs.AsProblem(err); ok && problem.Code != spec.CodeBadInput && problem.Code != spec.CodeUnexpected {
		report, err = workflows.Refusal(name, problem), nil
	}
	if err != nil {
		return err
	}
	code := exitCodes[report.Status]
	if code == exitDone && !a.json && !a.markdown {
		a.printer.Outcome(a.stdout, report)
	} else {
		a.printer.Outcome(a.stderr, report)
	}
	if a.json {
		return cmp.Or(printJSON(a, report), error(code))
	}
	if a.markdown {
		a.printer.PlanMarkdown(a.stdout, report)
	}
	return code
}

// printInterrupted prints the report that --json promises, given the error with which the command stopped.
func (a *app) printInterrupted(name string, err error) error {
	switch interrupted, ok := errors.AsType[*runs.InterruptedError](err); {
	case !a.json:
	case ok:
		return printJSON(a, interrupted.Report)
	case !a.runs.Attached():
		return printJSON(a, workflows.Refusal(name, spec.Problem{Code: spec.CodeInterrupted,
			Message: "the command was interrupted before it had started or resumed a run", Fix: "run the same command again"}))
	default:
		a.say("The run's report could not be read. See `sundown status %s --json`.", name)
	}
	return nil
}

func printJSON[T any](a *app, value T) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// exit shows err, and returns the exit code that goes with it.
func (a *app) exit(ctx context.Context, err error) exitCode {
	code, shown := errors.AsType[exitCode](err)
	problem, isProblem := runs.AsProblem(err)
	_, badSpec := errors.AsType[spec.Error](err)
	switch {
	case a.stdout.Err() != nil:
		a.say("sundown: %v", a.stdout.Err())
	case err == nil || shown:
		return code
	case ctx.Err() != nil:
		return exitInterrupted
	case !a.parsed:
		a.say("sundown: %s\nRun `sundown --help` for usage.", usageMessage(err))
		return exitUsage
	case badSpec || isProblem && problem.Fix == "" && problem.Code == spec.CodeBadInput:
		a.say("%v", unwrapProblem(err))
		return exitUsage
	case isProblem:
		ui.Problem(a.stderr, problem)
		if problem.Code == spec.CodeBadInput {
			return exitUsage
		}
	default:
		a.say("sundown: %v", err)
	}
	return exitUnexpected
}

// Cobra's errors about flag groups have no type, and so are known by their text.
var (
	exclusiveFlags = regexp.MustCompile(`^if any flags in the group .* \[(.+)\] were all set$`)
	requiredFlags  = regexp.MustCompile(`^at least one of the flags in the group \[(.+)\] is required$`)
)

func usageMessage(err error) string {
	if flags := exclusiveFlags.FindStringSubmatch(err.Error()); flags != nil {
		return "--" + strings.ReplaceAll(flags[1], " ", " and --") + " cannot be used together; leave one of them out"
	}
	if flags := requiredFlags.FindStringSubmatch(err.Error()); flags != nil {
		return "this command needs --" + strings.ReplaceAll(flags[1], " ", " or --")
	}
	return err.Error()
}

// unwrapProblem strips what Temporal has wrapped around a problem.
func unwrapProblem(err error) error {
	if problem, ok := runs.AsProblem(err); ok {
		return problem
	}
	return err
}
