package workflows

import (
	"cmp"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// hook runs the hook that has the current step's name. It is looked up at each attempt, since a resume may correct it.
func (r *run) hook(ctx workflow.Context, n plan.Node) (string, error) {
	h, _ := r.plan.Hook(r.current)
	if h.Resource == "" {
		return "", r.runHook(ctx, h, n, "")
	}
	changes := r.plan.HookChanges(h)
	nodes := r.plan.NodesByResource(changes)
	for _, change := range changes {
		if err := r.runHook(ctx, h, nodes[change.Address], change.Address); err != nil {
			return "", err
		}
	}
	return "", nil
}

func (r *run) runHook(ctx workflow.Context, h spec.Hook, n plan.Node, resource string) error {
	in := activities.HookInput{Hook: h, Facts: facts.HookContext{Cluster: r.plan.Spec.Name, Node: n.Name, Address: n.Access.Address, Resource: resource}}
	// There may be a call for each of a thousand nodes. What the state still holds is read from there.
	const prints = 256
	in.Terraform, in.Rancher, in.Secrets = r.plan.Spec.Terraform, r.plan.Spec.Rancher, r.plan.Terraform.Secrets.First(prints)
	if h.RunsOnNode() {
		in.Host = purgeInput(r.plan, n)
	}
	result, err := call[activities.HookResult](ctx, "Run the hook "+h.Name+" "+cmp.Or(resource, n.Name), act.RunHook, in)
	if result.Output != "" {
		// All nodes' output must fit into a checkpoint, however many they are.
		const mostOfOne, mostOfAll = 4000, 40000
		entry := recorderOf(ctx).entry(ctx)
		entry.Output = prose.End(strings.TrimSpace(entry.Output+"\n"+result.Output), min(mostOfOne, mostOfAll/max(len(r.plan.Nodes), 1)))
	}
	return err
}
