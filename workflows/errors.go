package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/spec"
)

// rejection is a problem as the caller of a workflow or an update receives it.
func rejection(err error) error {
	problem, ok := errors.AsType[spec.Problem](err)
	if !ok {
		return err
	}
	message := strings.TrimSuffix(problem.Message+"; "+problem.Fix, "; ")
	return temporal.NewNonRetryableApplicationError(message, string(problem.Code), nil, []spec.Problem{problem})
}

// rejected turns down an update that does not fit the run.
func (r *run) rejected(message string) error {
	return rejection(spec.Problem{Code: spec.CodeRunInProgress, Message: message,
		Fix: fmt.Sprintf("see `sundown status %s`", cmp.Or(r.plan.Spec.Name, "NAME"))})
}

// failure is the error with which a step blocks on these problems.
func failure(problems []spec.Problem) error {
	return temporal.NewApplicationError(problems[0].Message, string(problems[0].Code), problems)
}

func failedWith(err error, codes ...spec.Code) bool {
	return slices.ContainsFunc(activities.Problems(err), func(p spec.Problem) bool { return slices.Contains(codes, p.Code) })
}
