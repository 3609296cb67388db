package fault

import (
	"errors"

	"github.com/sundown/sundown/spec"
)

// Problems lists the problems that were joined into err. An error that is none counts as unexpected.
func Problems(err error) []spec.Problem {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var problems []spec.Problem
		for _, part := range joined.Unwrap() {
			problems = append(problems, Problems(part)...)
		}
		return problems
	}
	if problem, ok := errors.AsType[spec.Problem](err); ok {
		return []spec.Problem{problem}
	}
	return []spec.Problem{Unexpected(err.Error())}
}

// Unexpected is a fault that has no code of its own.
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
