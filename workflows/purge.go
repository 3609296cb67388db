package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/node"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func (r *run) purge(ctx workflow.Context, n plan.Node) (string, error) {
	in := purgeInput(r.plan, n)
	removed, err := call[plan.Items](ctx, "Purge "+n.Name, act.PurgeHost, in)
	if err != nil {
		removed = activities.Removed(err)
	}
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
	kept, err := call[plan.Items](ctx, "Verify "+n.Name, act.VerifyHost, purgeInput(r.plan, n))
	if err == nil {
		r.kept[n.Name] = kept
	}
	return err
}

// hostInput is for a host that stays, and so need not allow what a purge would.
func hostInput(n plan.Node) activities.HostInput {
	seen := n.Scan.Facts
	return activities.HostInput{Node: n.Name, Access: n.Access, Pin: node.Pin{ID: seen.ID, CAs: seen.CAs, Layout: seen.Layout}}
}

// purgeInput is for a host that goes. The more of those, the fewer names come from each.
func purgeInput(p plan.Plan, n plan.Node) activities.HostInput {
	const itemsInReport, fewest, most = 2000, 2, 200
	in := hostInput(n)
	in.Pin.Scope, in.Sample = p.Spec.Purge.Scope, min(max(itemsInReport/len(p.Nodes), fewest), most)
	return in
}
