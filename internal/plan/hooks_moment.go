package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// These moments are no steps, and never is that of a hook that has nothing to run for.
const (
	atStart spec.Step = "start"
	atEnd   spec.Step = "end"
	never   spec.Step = ""
)

// withHooks returns the plan's steps with each hook in its place.
func (f Findings) withHooks(p Plan) []spec.Step {
	hooks := f.hooksByMoment(p)
	steps := hooks[atStart]
	for _, row := range f.Goal.Runbook().order(p) {
		steps = append(steps, hooks[row.Name]...)
		if slices.Contains(row.Runs, f.Goal) && p.Includes(row.Name) {
			steps = append(steps, row.Name)
		}
	}
	return append(steps, hooks[atEnd]...)
}

// hooksByMoment returns the hooks that run just before each step, whether or not that has anything to do.
func (f Findings) hooksByMoment(p Plan) map[spec.Step][]spec.Step {
	// Hooks of several moments can meet before the delete, and keep the order of those moments there.
	rank := func(h spec.Hook) int {
		return slices.Index([]spec.Moment{spec.BeforeDrain, spec.BeforePurge, spec.BeforeDestroy}, cmp.Or(h.Before, spec.BeforeDestroy))
	}
	hooks := map[spec.Step][]spec.Step{}
	for _, h := range slices.SortedStableFunc(slices.Values(p.Spec.Hooks), func(a, b spec.Hook) int { return rank(a) - rank(b) }) {
		moment := p.moment(h)
		if !f.Format1 && p.missesOwnedMachines(h, moment) {
			moment = spec.StepDelete
		}
		hooks[moment] = append(hooks[moment], spec.Step(h.Name))
	}
	return hooks
}

// moment is the step that a hook precedes.
func (p Plan) moment(h spec.Hook) spec.Step {
	hooked := p.HookChanges(h)
	released := p.Goal.Runbook().DeletesCluster && slices.ContainsFunc(hooked, func(c facts.Change) bool { return c.DueBy(facts.OrderStorage) })
	switch {
	// The resource may be a Service, or have its pods on Karpenter's machines.
	case released && p.needsControllers():
		return spec.StepServices
	case released:
		return spec.StepRelease
	case len(hooked) > 0:
		return spec.StepDestroy
	case h.Resource != "", !p.hasWorkFor(h):
		return never
	case h.Before == spec.BeforeStart:
		return atStart
	case h.After == spec.AfterEnd:
		return atEnd
	case h.Before == spec.BeforeDrain && len(p.Outside.NodePools) > 0:
		return spec.StepKarpenter
	case h.Before == spec.BeforeDrain:
		return spec.StepCordon
	}
	return spec.Step(h.Before)
}

func (p Plan) hasWorkFor(h spec.Hook) bool {
	switch aroundRun := h.Before == spec.BeforeStart || h.After != ""; {
	case aroundRun && len(p.Steps) == 0:
		return false
	case len(p.Nodes) > 0 || h.RunsOnNode() || h.Role != "":
		return len(p.hookNodes(h)) > 0
	default:
		// With no nodes, there is still the cluster itself to run a hook for, or the run as a whole.
		return p.Goal.Runbook().DeletesCluster || aroundRun && h.Once
	}
}

// missesOwnedMachines reports whether a hook that is for each node would, at that moment, come after Rancher has deleted
// some of their machines.
func (p Plan) missesOwnedMachines(h spec.Hook, moment spec.Step) bool {
	late := moment == spec.StepPurge || moment == spec.StepDestroy || moment == spec.StepCordon && p.deletesFirst()
	return late && isNodeByNode(h) && !h.RunsOnNode() && p.Goal.Runbook().DeletesCluster && p.takes(spec.StepDelete, Node{}) &&
		slices.ContainsFunc(p.hookNodes(h), func(n Node) bool { return n.Member.Owned })
}

// idleHooks says why hooks will not run, where the plan does not make that plain.
func (p Plan) idleHooks() (notes []string) {
	for _, h := range lists.Filter(p.Spec.Hooks, func(h spec.Hook) bool { return len(p.Steps) > 0 && !p.Includes(spec.Step(h.Name)) }) {
		var why string
		switch {
		case h.Resource != "":
			why = "this plan deletes nothing under " + h.Resource
		case h.Role != "" && !p.hasNodeWith(h.Role):
			why = "this plan removes no node with the role " + string(h.Role)
		case len(p.Nodes) > 0:
			why = "the machines of its nodes are gone by the end"
		case h.Before == spec.BeforeStart || h.After != "":
			why = "it is for nodes, and this plan removes none"
		default:
			continue
		}
		notes = append(notes, fmt.Sprintf("the hook %s does not run: %s", h.Name, why))
	}
	return notes
}
