package facts

import (
	"slices"

	"github.com/sundown/sundown/spec"
)

// MaxFailures is how many failures of one step are kept.
const MaxFailures = 20

// Failures counts the attempts that failed or were cut off, and has the first and the latest of them.
type Failures struct {
	Total  int            `json:"total"`
	Sample []spec.Failure `json:"sample,omitempty"`
}

// Plus adds later failures, and keeps at most so many.
func (f Failures) Plus(later Failures, most int) Failures {
	all := slices.Concat(f.Sample, later.Sample)
	if over := len(all) - most; over > 0 {
		all = slices.Delete(all, most/2, most/2+over)
	}
	return Failures{Total: f.Total + later.Total, Sample: all}
}
