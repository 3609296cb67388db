package plan

import (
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
	if isNodeByNode(h) {
		step.Scope = EachNode
	}
	return step
}

func isNodeByNode(h spec.Hook) bool { return h.Resource == "" && (!h.Once || h.RunsOnNode()) }

// hookPlace is when, where and how often a hook runs. Unlike its command, that cannot change during a run.
type hookPlace struct {
	before       spec.Moment
	after        spec.Ending
	resource     string
	role         spec.Role
	onNode, once bool
}

func placeOf(h spec.Hook) hookPlace {
	return hookPlace{h.Before, h.After, h.Resource, h.Role, h.RunsOnNode(), h.Once}
}

// hookIdentity is what an approval of the hook covers. A hook that v0.1.0 could have planned keeps its digest.
func hookIdentity(h spec.Hook) string {
	identity := fmt.Sprintf("%q %q %q %q %t", h.Run, h.Dir, h.Before, h.Resource, h.RunsOnNode())
	if h.After != "" || h.Role != "" || h.Once {
		identity += fmt.Sprintf(" %q %q %t", h.After, h.Role, h.Once)
	}
	return identity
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

// EditedHooks returns a problem that names the hooks whose command or folder is not the approved one, if any.
func (p Plan) EditedHooks() []spec.Problem {
	edited := lists.Filter(p.ApprovedHooks, func(was spec.Hook) bool {
		step := spec.Step(was.Name)
		now, _ := p.Hook(step)
		return p.takes(step, Node{}) && (now.Run != was.Run || now.Dir != was.Dir)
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

// startHooks returns the hooks with `before: start` that the plan is to run. Any of them may be what takes the backup.
func (p Plan) startHooks() []spec.Hook {
	return lists.Filter(p.Spec.Hooks, func(h spec.Hook) bool { return h.Before == spec.BeforeStart && p.takes(spec.Step(h.Name), Node{}) })
}
