// Package fault makes and recognises the spec.Problem values that travel as errors.
package fault

import (
	"errors"
	"slices"

	"github.com/sundown/sundown/spec"
)

// Is reports whether the first problem in err has one of the codes.
func Is(err error, codes ...spec.Code) bool {
	problem, ok := errors.AsType[spec.Problem](err)
	return ok && slices.Contains(codes, problem.Code)
}

// BadInput is a mistake in a command line or in a workflow's input.
func BadInput(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeBadInput, Message: message, Fix: fix}
}
