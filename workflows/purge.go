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
	return activities.HostInput{
		Node:   n.Name,
		Access: n.Access,
		Pin:    node.Pin{ID: n.Scan.Facts.ID, CAs: n.Scan.Facts.CAs},
		Sample: min(max(itemsInReport/max(len(p.Nodes), 1), fewest), most),
	}
}
