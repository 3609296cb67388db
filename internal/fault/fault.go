// Package fault makes and recognises the spec.Problem values that travel as errors.
package fault

import (
	"errors"
	"slices"

	"fmt"

	"github.com/sundown/sundown/spec"
)

// Is reports whether the first problem in err has one of the codes.
func Is(err error, codes ...spec.Code) bool {
	problem, ok := errors.AsType[spec.Problem](err)
	return ok && slices.Contains(codes, problem.Code)
}

// New returns a problem whose message is formatted as by fmt.Sprintf.
func New(code spec.Code, fix, format string, args ...any) error {
	return spec.Problem{Code: code, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// BadInput is a mistake in a command line or in a workflow's input.
func BadInput(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeBadInput, Message: message, Fix: fix}
}
