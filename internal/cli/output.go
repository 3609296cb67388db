package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// say tells the person something, beside the command's output.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, ui.Text(fmt.Sprintf(format, args...)))
}

// conclude shows how a run came out, and returns its exit code. A problem that
// kept the run from starting is shown as a refusal.
func (a *app) conclude(ctx context.Context, name string, report spec.Report, err error) error {
	if ctx.Err() != nil && err != nil {
		return cmp.Or(a.printInterrupted(name, err), ctx.Err())
	}
	if problem, ok := asProblem(err); ok && problem.Code != spec.CodeBadInput && problem.Code != spec.CodeUnexpected {
		report, err = workflows.Refusal(name, problem), nil
	}
	if err != nil {
		return err
	}
	code := exitCodeOf(report.Status)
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
