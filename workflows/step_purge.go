package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func init() {
	tasks[spec.StepPurge] = (*run).purge
	tasks[spec.StepVerify] = (*run).verify
}

func (r *run) purge(ctx workflow.Context, n plan.Node) (string, error) {
	in := purgeInput(r.plan, n)
	in.Unsure = r.results.unsure[n.Name]
	removed, last, err := callWithProgress[facts.Items](ctx, "Purge "+n.Name, act.PurgeHost, in)
	if err == nil {
		last.Removals = facts.Removals{Removed: removed, Unsure: &facts.Unsure{}}
	}
	r.countRemovals(n, last.Removals)
	// A purge that was cancelled may have no next attempt to find out what it removed.
	if in.Unsure = r.results.unsure[n.Name]; ctx.Err() != nil && in.Unsure.Unconfirmed() > 0 {
		uncancelled, _ := workflow.NewDisconnectedContext(ctx)
		settled, _ := call[facts.Removals](uncancelled, "Count what went from "+n.Name, act.RecountHost, in) // on an error the items stay unconfirmed
		r.countRemovals(n, settled)
	}
	return fmt.Sprintf("%d removed", r.results.removed[n.Name].Total), err
}

func (r *run) countRemovals(n plan.Node, more facts.Removals) {
	r.results.removed[n.Name] = r.results.removed[n.Name].Plus(more.Removed, itemsPerNode(len(r.plan.Nodes)))
	switch {
	case more.Unsure == nil:
	case len(more.Unsure.Keys) == 0:
		delete(r.results.unsure, n.Name)
	default:
		r.results.unsure[n.Name] = *more.Unsure
	}
}

// verify looks at every host again once all are purged, since one host's
// control plane can put back what was removed from another.
func (r *run) verify(ctx workflow.Context, n plan.Node) (string, error) {
	err := r.verifyHost(ctx, n)
	if err == nil || activities.Problems(err)[0].Code != spec.CodeResidue {
		return "", err
	}
	rec := recorderOf(ctx)
	rec.failed(ctx, err)
	rec.entry(ctx).Attempts++
	if _, err := r.purge(ctx, n); err != nil {
		return "", err
	}
	return "something had come back, and was purged again", r.verifyHost(ctx, n)
}

func (r *run) verifyHost(ctx workflow.Context, n plan.Node) error {
	kept, err := call[facts.Items](ctx, "Verify "+n.Name, act.VerifyHost, purgeInput(r.plan, n))
	if err == nil {
		r.results.kept[n.Name] = kept
	}
	return err
}

// hostInput is for a host that stays, and so need not allow what a purge would.
func hostInput(n plan.Node) activities.HostInput {
	seen := n.Scan.Facts
	return activities.HostInput{Node: n.Name, Access: n.Access, Stays: true, Pin: facts.Pin{ID: seen.ID, CAs: seen.CAs, Layout: seen.Layout}}
}

// purgeInput is for a host that goes.
func purgeInput(p plan.Plan, n plan.Node) activities.HostInput {
	in := hostInput(n)
	in.Stays, in.Pin.Scope, in.Sample = false, p.Spec.Purge.Scope, itemsPerNode(len(p.Nodes))
	return in
}

// itemsPerNode is how many of a host's items are named: the more hosts, the fewer.
func itemsPerNode(nodes int) int {
	const itemsInReport, fewest, most = 2000, 2, 200
	return min(max(itemsInReport/nodes, fewest), most)
}
