package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/node"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func (r *run) purge(ctx workflow.Context, n plan.Node) (string, error) {
	in := hostInput(r.plan, n)
	removed, err := call[plan.Items](ctx, "Purge "+n.Name, act.PurgeHost, in)
	r.removed[n.Name] = r.removed[n.Name].Plus(removed, in.Sample)
	return fmt.Sprintf("%d removed", r.removed[n.Name].Total), err
}

// verify looks at every host again once all are purged, since one host's
// control plane can put back what was removed from another.
func (r *run) verify(ctx workflow.Context, n plan.Node) (string, error) {
	err := r.verifyHost(ctx, n)
	if err == nil || activities.Problems(err)[0].Code != spec.CodeResidue {
		return "", err
	}
	if _, err := r.purge(ctx, n); err != nil {
		return "", err
	}
	return "something had come back, and was purged again", r.verifyHost(ctx, n)
}

func (r *run) verifyHost(ctx workflow.Context, n plan.Node) error {
	kept, err := call[plan.Items](ctx, "Verify "+n.Name, act.VerifyHost, hostInput(r.plan, n))
	if err == nil {
		r.kept[n.Name] = kept
	}
	return err
}

func hostInput(p plan.Plan, n plan.Node) activities.HostInput {
	// The more nodes, the fewer names from each, so that the report stays one payload.
	const itemsInReport, fewest, most = 2000, 2, 200
	pin := node.Pin{ID: n.Scan.Facts.ID, CAs: n.Scan.Facts.CAs, Layout: n.Scan.Facts.Layout}
	// A node that stays is only looked at, and need not allow what a purge would.
	if slices.ContainsFunc(p.Nodes, func(leaving plan.Node) bool { return leaving.Name == n.Name }) {
		pin.Scope = p.Spec.Purge.Scope
	}
	return activities.HostInput{
		Node:   n.Name,
		Access: n.Access,
		Pin:    pin,
		Sample: min(max(itemsInReport/max(len(p.Nodes), 1), fewest), most),
	}
}
