package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Hook returns the hook that a step stands for, if the spec still has it.
func (p Plan) Hook(step spec.Step) (spec.Hook, bool) { return hookNamed(p.Spec, string(step)) }

func hookNamed(s spec.Spec, name string) (spec.Hook, bool) {
	i := slices.IndexFunc(s.Hooks, func(h spec.Hook) bool { return strings.EqualFold(h.Name, name) })
	if i < 0 {
		return spec.Hook{}, false
	}
	return s.Hooks[i], true
}

// hookStep is the row that a hook would have in the table of steps.
func hookStep(h spec.Hook) Step {
	step := Step{Name: spec.Step(h.Name), Title: "Run the hook " + h.Name, Activity: "RunHook", Skippable: true}
	if h.Resource == "" {
		step.Scope = EachNode
	}
	return step
}

// Step returns the row of a built-in step or a hook. It reports false for a name that is neither.
func (p Plan) Step(name spec.Step) (Step, bool) {
	if step, ok := p.Goal.Step(name); ok || !name.IsHook() {
		return step, ok
	}
	// A hook may have left the spec since the approval, and is then skipped.
	h, _ := p.Hook(name)
	h.Name = string(name)
	step := hookStep(h)
	if len(p.Nodes) == 0 {
		step.Scope = Once
	}
	return step, true
}

// HookChanges returns the changes that a resource's hook runs for.
func (p Plan) HookChanges(h spec.Hook) []facts.Change {
	pattern, err := address.Parse(h.Resource)
	if err != nil {
		return nil
	}
	return lists.Filter(p.Terraform.Changes, func(c facts.Change) bool {
		return c.Action.Removes() && slices.ContainsFunc(parsed(c.Address), pattern.Covers)
	})
}

// hooksByMoment returns the hooks that run just before each step, whether or not that has anything to do.
func (p Plan) hooksByMoment() map[spec.Step][]spec.Step {
	hooks := map[spec.Step][]spec.Step{}
	for _, h := range p.Spec.Hooks {
		moment := p.moment(h)
		hooks[moment] = append(hooks[moment], spec.Step(h.Name))
	}
	return hooks
}

// moment is the step that a hook precedes, or "" if it has nothing to run for.
func (p Plan) moment(h spec.Hook) spec.Step {
	hooked := p.HookChanges(h)
	released := p.Goal.Runbook().DeletesCluster && slices.ContainsFunc(hooked, facts.Change.BeforeDrain)
	switch {
	// The resource may be a Service, or have its pods on Karpenter's machines.
	case released && p.needsControllers():
		return spec.StepBalancers
	case released:
		return spec.StepRelease
	case len(hooked) > 0:
		return spec.StepDestroy
	// A spec with no nodes has one thing to run a hook for: the cluster itself.
	case len(p.Nodes) == 0 && (h.RunsOnNode() || !p.Goal.Runbook().DeletesCluster):
		return ""
	case h.Before == spec.BeforeDrain && len(p.Outside.NodePools) > 0:
		return spec.StepKarpenter
	case h.Before == spec.BeforeDrain:
		return spec.StepCordon
	}
	return spec.Step(h.Before)
}

// idleHooks names the hooks that will not run, since their resources stay.
func (p Plan) idleHooks() []string {
	idle := lists.Filter(p.Spec.Hooks, func(h spec.Hook) bool {
		return h.Resource != "" && len(p.Steps) > 0 && !p.Includes(spec.Step(h.Name))
	})
	return lists.Map(idle, func(h spec.Hook) string {
		return fmt.Sprintf("the hook %s does not run: this plan deletes nothing under %s", h.Name, h.Resource)
	})
}

// EditedHooks returns a problem that names the hooks whose command or folder is not the approved one, if any.
func (p Plan) EditedHooks() []spec.Problem {
	edited := lists.Filter(p.ApprovedHooks, func(was spec.Hook) bool {
		step := spec.Step(was.Name)
		now, _ := p.Hook(step)
		return p.Includes(step) && p.SkipReason(step, Node{}) == "" && (now.Run != was.Run || now.Dir != was.Dir)
	})
	return p.changed(lists.Map(edited, func(h spec.Hook) string { return "run the hook " + h.Name }))
}

// NodesByResource returns, by address, the nodes whose machines the changes are to.
func (p Plan) NodesByResource(changes []facts.Change) map[string]Node {
	changed, nodes := address.NewIndex(lists.Map(changes, facts.AddressOfChange)), map[string]Node{}
	for _, n := range slices.Backward(p.Nodes) {
		for _, resource := range changed.Under(n.Machines...) {
			nodes[resource] = n
		}
	}
	return nodes
}

// hookSkipReason says why a hook cannot run for the node.
func (p Plan) hookSkipReason(step spec.Step, n Node) string {
	h, known := p.Hook(step)
	switch {
	case !known, h.Resource != "" && len(p.HookChanges(h)) == 0:
		return noLongerInSpec
	case h.Resource != "":
		return p.SkipReason(spec.StepDestroy, Node{})
	case h.RunsOnNode() && n.Name != "" && p.Skips.Dead(n):
		return "declared dead"
	case h.RunsOnNode() && n.Name != "" && !n.Scanned():
		return "the host is not contacted: " + cmp.Or(p.SkipReason(spec.StepPurge, n), "it was not checked")
	case n.ofKarpenter() && h.Before != spec.BeforeDrain:
		return "Karpenter owns its machine, so only hooks before the drain run for it"
	}
	return ""
}

// checkHooks finds the hosts on which a hook could not even start.
func (p Plan) checkHooks() []spec.Problem {
	var problems []spec.Problem
	for _, h := range lists.Filter(p.Spec.Hooks, spec.Hook.RunsOnNode) {
		for _, n := range p.NodesFor(spec.Step(h.Name)) {
			if n.Scan.Facts.Hostname == "" {
				problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeHookFailed,
					Message: "the SSH user may run no command, and the hook " + h.Name + " needs to",
					Fix:     "log in as a user with a shell, or use --skip " + h.Name + ":" + n.Name})
			}
		}
	}
	return problems
}
