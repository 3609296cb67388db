package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// gate decides whether an apply may go ahead on these hosts. The cluster may not
// exist yet, or be live and about to gain and lose nodes; no host may be silent.
func (f Findings) gate() (Plan, []spec.Problem) {
	f.Gate, f.Live = false, true
	if f.Kubernetes.Facts.Absent {
		f.Spec.Kubernetes, f.Kubernetes = nil, facts.Finding[facts.Kubernetes]{}
	}
	p, problems := f.decide()
	if len(p.Phases) == 0 {
		p.Phases, p.Notes = []spec.Step{spec.StepPreflight}, f.Source.Facts.Notes
		problems = slices.Concat(problems, f.sourceProblems(), f.hostProblems(p.On(spec.StepPurge)))
	}
	return p, lists.Filter(problems, func(p spec.Problem) bool { return p.Code != spec.CodeNodeLeftOut })
}
