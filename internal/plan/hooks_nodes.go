package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// hookNodes returns the nodes that a hook is for. One that runs once passes to the next node where it is skipped.
func (p Plan) hookNodes(h spec.Hook) []Node {
	nodes := p.Nodes
	if h.Role != "" {
		nodes = lists.Filter(nodes, func(n Node) bool { return n.hasRole(h.Role) })
	}
	if h.After != "" && h.RunsOnNode() {
		machineOf := p.machineFates(false)
		nodes = lists.Filter(nodes, func(n Node) bool { return !machineOf(n).goes })
	}
	if !h.Once {
		return nodes
	}
	// It may be taking the snapshot that is to be copied.
	if h.Before == spec.BeforeStart && p.Spec.Rescue != nil {
		rescued := memberOf(NodeNames(p.NodesFor(spec.StepRescue)))
		nodes = slices.Concat(lists.Filter(nodes, func(n Node) bool { return rescued(n.Name) }), lists.Filter(nodes, func(n Node) bool { return !rescued(n.Name) }))
	}
	if first := slices.IndexFunc(nodes, func(n Node) bool { return p.SkipReason(spec.Step(h.Name), n) == "" }); first >= 0 {
		return nodes[:first+1]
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
		return declaredDead(p, n)
	case h.RunsOnNode() && n.Name != "" && !n.Scanned():
		return "the host is not contacted: " + cmp.Or(p.SkipReason(spec.StepPurge, n), "it was not checked")
	case n.ofKarpenter() && h.Before != spec.BeforeStart && h.Before != spec.BeforeDrain && h.After == "":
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

// checkStartHooks refuses a hook that could be the backup, and that would be skipped on all its nodes without anyone's asking.
func (f Findings) checkStartHooks(p Plan) (problems []spec.Problem) {
	if f.BeforeApply || len(scanProblems(p.Nodes)) > 0 {
		return nil
	}
	for _, h := range lists.Filter(p.startHooks(), spec.Hook.RunsOnNode) {
		step := spec.Step(h.Name)
		unasked := lists.Filter(p.NodesOf(step), func(n Node) bool { return !p.Skips.onOrDead(step, n) })
		if len(p.NodesFor(step)) == 0 && len(unasked) > 0 {
			problems = append(problems, spec.Problem{Code: spec.CodeHookFailed,
				Message: fmt.Sprintf("the hook %s can run on none of its nodes: on %s, %s", h.Name, unasked[0].Name, p.SkipReason(step, unasked[0])),
				Fix:     "have it do its work `on: worker`; to go without it, use --skip " + h.Name})
		}
	}
	return problems
}

// checkHookRoles refuses a teardown in which no node has a hook's role, since the hook may be the backup.
func (f Findings) checkHookRoles(p Plan) []spec.Problem {
	rolesKnown := !f.clusterCheckFailed() && len(scanProblems(p.Nodes)) == 0
	if !p.Goal.Runbook().TakesEveryNode || f.BeforeApply || len(p.Steps) == 0 || !rolesKnown {
		return nil
	}
	unmatched := lists.Filter(p.Spec.Hooks, func(h spec.Hook) bool {
		return h.Role != "" && !p.Skips.Step(spec.Step(h.Name)) && !p.hasNodeWith(h.Role)
	})
	return lists.Map(unmatched, func(h spec.Hook) spec.Problem {
		return spec.Problem{Code: spec.CodeHookFailed,
			Message: fmt.Sprintf("the hook %s is for nodes with the role %s, and no node is seen to have it", h.Name, h.Role),
			Fix:     "correct its role, or list those hosts under nodes; if they are gone already, use --skip " + h.Name}
	})
}
