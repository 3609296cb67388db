package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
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

// Hooked returns the changes that a resource's hook runs for.
func (p Plan) Hooked(h spec.Hook) []Change {
	return lists.Filter(p.Terraform.Changes, func(c Change) bool {
		return h.Resource != "" && c.Action.Removes() && address.Covered([]string{h.Resource}, c.Address)
	})
}

// hooksBefore returns the hooks that run just before a step, whether or not that has anything to do.
func (p Plan) hooksBefore(step spec.Step) []spec.Step {
	var steps []spec.Step
	for _, h := range p.Spec.Hooks {
		if p.moment(h) == step {
			steps = append(steps, spec.Step(h.Name))
		}
	}
	return steps
}

// moment is the step that a hook precedes, or "" if it has nothing to run for.
func (p Plan) moment(h spec.Hook) spec.Step {
	hooked := p.Hooked(h)
	switch {
	case p.Goal == Teardown && slices.ContainsFunc(hooked, func(c Change) bool { return c.InCluster }):
		return spec.StepRelease
	case len(hooked) > 0:
		return spec.StepDestroy
	// A spec with no nodes has one thing to run a hook for: the cluster itself.
	case len(p.Nodes) == 0 && (h.RunsOnNode() || p.Goal != Teardown):
		return ""
	case h.Before == spec.BeforeDrain:
		return spec.StepCordon
	}
	return spec.Step(h.Before)
}

// NodeOn returns the node whose machine a resource is, or the zero Node.
func (p Plan) NodeOn(resource string) Node {
	if i := slices.IndexFunc(p.Nodes, func(n Node) bool { return address.Covered(n.Machines, resource) }); i >= 0 {
		return p.Nodes[i]
	}
	return Node{}
}

// hookExcuse says why a hook cannot run for the node.
func (p Plan) hookExcuse(step spec.Step, n Node) string {
	h, known := p.Hook(step)
	switch {
	case !known, h.Resource != "" && len(p.Hooked(h)) == 0:
		return leftTheSpec
	case h.Resource != "":
		return p.Excuse(spec.StepDestroy, Node{})
	case h.RunsOnNode() && n.Name != "" && p.Skips.Dead(n):
		return "declared dead"
	case h.RunsOnNode() && n.Name != "" && !n.Scanned():
		return "the host is not contacted: " + cmp.Or(p.Excuse(spec.StepPurge, n), "it was not checked")
	}
	return ""
}

// checkHooks finds the hosts on which a hook could not even start.
func (p Plan) checkHooks() []spec.Problem {
	var problems []spec.Problem
	for _, h := range lists.Filter(p.Spec.Hooks, spec.Hook.RunsOnNode) {
		for _, n := range p.On(spec.Step(h.Name)) {
			if n.Scan.Facts.Hostname == "" {
				problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeHookFailed,
					Message: "the SSH user may run no command, and the hook " + h.Name + " needs to",
					Fix:     "log in as a user with a shell, or use --skip " + h.Name + ":" + n.Name})
			}
		}
	}
	return problems
}
