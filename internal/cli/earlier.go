package cli

import (
	"context"
	"slices"

	"github.com/sundown/sundown/spec"
)

// creditEarlier returns the report of the run that did the job's work, if that run ended only as this command began:
// its own command was killed before it could print it. Such a run takes no more orders, and so may have
// been for another spec or an older cluster. It counts only once a new run has found nothing left to do.
func (s *session) creditEarlier(ctx context.Context, j job, report spec.Report) spec.Report {
	nothingLeft := report.Status == spec.StatusDone && len(report.Phases) == 0 && len(report.NotChecked) == 0
	if !nothingLeft || !s.earlier.open || s.earlier.workflow != j.workflow {
		return report
	}
	earlier, err := s.result(ctx, s.earlier.handle)
	otherNode := func(name string) bool {
		return !slices.ContainsFunc(earlier.Nodes, func(n spec.NodeReport) bool {
			return n.Name == name || n.Address == name || slices.Contains(n.Machines, name)
		})
	}
	if err != nil || earlier.Status != spec.StatusDone || slices.ContainsFunc(j.request.Nodes, otherNode) {
		return report
	}
	return earlier
}
