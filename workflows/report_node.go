package workflows

import (
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func (r *run) nodeReport(n plan.Node) spec.NodeReport {
	removed := r.removed[n.Name]
	if r.request.DryRun || r.status == spec.StatusWaiting && !r.approved {
		removed = n.Scan.Facts.Remove
	}
	kept, verified := r.kept[n.Name]
	if !verified {
		kept = n.Scan.Facts.Keep
	}
	return spec.NodeReport{
		Name: n.Name, Address: n.Access.Address, Machines: n.Machines, Origin: n.Scan.Facts.Origin(),
		Removed: append([]spec.Item{}, removed.Sample...), RemovedTotal: removed.Total,
		Kept: append([]spec.Item{}, kept.Sample...), KeptTotal: kept.Total,
	}
}
