package report

import (
	"slices"

	"github.com/sundown/sundown/spec"
)

// Urgency ranks how much an outcome makes its node need to be seen, where not all nodes can be.
func Urgency(o spec.Outcome) int {
	return slices.Index([]spec.Outcome{spec.OutcomeDone, spec.OutcomeSkipped, spec.OutcomeCancelled, spec.OutcomeRunning, spec.OutcomeFailed}, o)
}
