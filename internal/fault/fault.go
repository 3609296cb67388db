// Package fault makes and recognises the spec.Problem values that travel as errors.
package fault

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/lists"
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

// Problems lists the problems that were joined into err. Any other error counts as unexpected.
func Problems(err error) []spec.Problem {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.Concat(lists.Map(joined.Unwrap(), Problems)...)
	}
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		return []spec.Problem{problem}
	}
	return []spec.Problem{Unexpected(err.Error())}
}

// Unexpected is a problem that has no code of its own.
func Unexpected(message string) spec.Problem {
	return spec.Problem{Code: spec.CodeUnexpected, Message: message, Fix: "run the same command again"}
}

// About says which node the problems in err concern.
func About(node string, err error) error {
	var errs []error
	for _, problem := range Problems(err) {
		problem.Node = node
		errs = append(errs, problem)
	}
	return errors.Join(errs...)
}
