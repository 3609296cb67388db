package plan

import (
	"slices"

	"github.com/sundown/sundown/spec"
)

// checkOutcome completes the plan with what becomes of each thing by the end of
// the run, and refuses an end that nobody asked for.
func (f Findings) checkOutcome(p *Plan) []spec.Problem {
	return slices.Concat(f.checkNotFound(p), p.checkNeeded(), f.checkLosses(p))
}
