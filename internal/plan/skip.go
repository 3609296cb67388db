package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Skips is what the operator told a run to go without.
type Skips struct {
	Steps     []Skip   `json:"steps,omitempty"`
	DeadNodes []string `json:"dead,omitempty"`
}

// Skip is one value of --skip.
type Skip struct {
	Step spec.Step `json:"step"`
	// Node is empty when the whole step is skipped.
	Node string `json:"node,omitempty"`
}

// With returns both sets together.
func (s Skips) With(more Skips) Skips {
	return Skips{Steps: union(s.Steps, more.Steps), DeadNodes: union(s.DeadNodes, more.DeadNodes)}
}

// Step reports whether the step is skipped as a whole.
func (s Skips) Step(step spec.Step) bool {
	return slices.ContainsFunc(s.Steps, func(s Skip) bool { return s.covers(step) && s.Node == "" })
}

// On reports whether the step is skipped on that node.
func (s Skips) On(step spec.Step, n Node) bool {
	return s.Step(step) || slices.ContainsFunc(s.Steps, func(s Skip) bool {
		return s.covers(step) && s.Node != "" && n.HasName(s.Node)
	})
}

// Dead reports whether the node was declared dead.
func (s Skips) Dead(n Node) bool { return slices.ContainsFunc(s.DeadNodes, n.HasName) }

// onOrDead reports whether the operator has let the node go without the step, in either way.
func (s Skips) onOrDead(step spec.Step, n Node) bool { return s.On(step, n) || s.Dead(n) }

func (s Skip) covers(step spec.Step) bool { return s.Step == step || s.Step == parentOf(step) }

// Affect reports whether s, which grew from earlier, changes how the step is taken.
func (s Skips) Affect(step spec.Step, earlier Skips) bool {
	added := s.Steps[len(earlier.Steps):]
	perNode := !StepNamed(step).RunsTerraform()
	return perNode && len(s.DeadNodes) > len(earlier.DeadNodes) || slices.ContainsFunc(added, func(s Skip) bool { return s.covers(step) })
}

// ParseSkips reads the values of --skip and --dead. The spec has the names of the hooks.
func ParseSkips(goal Goal, s spec.Spec, steps, dead []string) (Skips, error) {
	if slices.Contains(dead, "") {
		return Skips{}, fault.BadInput("--dead needs a node", "give the node's name or address")
	}
	skips := Skips{DeadNodes: dead}
	for _, text := range steps {
		parsed, err := parseSkip(goal, s, text)
		if err != nil {
			return Skips{}, err
		}
		skips.Steps = append(skips.Steps, parsed)
	}
	return skips, nil
}

// Skippable returns the steps, hooks aside, that a run with this goal can go without.
func Skippable(goal Goal) []spec.Step {
	steps := lists.Filter(Steps, func(step Step) bool { return step.Skippable && slices.Contains(step.Runs, goal) })
	return lists.Map(steps, func(step Step) spec.Step { return step.Name })
}

func parseSkip(goal Goal, s spec.Spec, text string) (Skip, error) {
	name, node, perNode := strings.Cut(text, ":")
	step, _ := goal.Step(spec.Step(strings.ToLower(name)))
	if hook, isHook := hookNamed(s, name); isHook {
		step = hookStep(hook)
	}
	var err error
	switch {
	// Accepting a step of another command would suggest that the skip had protected something.
	case !step.Skippable:
		err = fault.BadInput(fmt.Sprintf("%q is not a step that this command can skip", name),
			fmt.Sprintf("leave it out, or skip a hook by its name, or one of: %s", few(lists.Map(Skippable(goal), func(s spec.Step) string { return string(s) }))))
	case perNode && step.Scope == Once:
		err = fault.BadInput(name+" is not done node by node", "write --skip "+name+"; to keep one machine, add it to terraform.keep")
	// An empty shell variable must not turn one node's skip into everyone's.
	case perNode && node == "":
		err = fault.BadInput(fmt.Sprintf("--skip %q names no node", text), "write "+name+":NODE for one node, or "+name+" for all")
	}
	return Skip{step.Name, node}, err
}

// Check refuses a name that is new to the plan and does not mean exactly one of
// its nodes, if those are known yet.
func (s Skips) Check(p Plan) error {
	added := lists.Filter(s.nodes(), func(name string) bool { return !slices.Contains(p.Skips.nodes(), name) })
	if problems := checkNames(added, slices.Concat(p.Nodes, p.plannedNodesBesides(p.Nodes))); len(problems) > 0 && len(p.Steps) > 0 {
		return problems[0]
	}
	return nil
}

func (s Skips) checkAmong(nodes []Node) []spec.Problem { return checkNames(s.nodes(), nodes) }

// nodes returns every node that is named.
func (s Skips) nodes() []string {
	names := slices.Clone(s.DeadNodes)
	for _, s := range s.Steps {
		if s.Node != "" {
			names = union(names, []string{s.Node})
		}
	}
	return names
}

// checkNames finds the names that do not mean exactly one node.
func checkNames(names []string, nodes []Node) []spec.Problem {
	var problems []spec.Problem
	for _, name := range names {
		called := lists.Filter(nodes, func(n Node) bool { return n.HasName(name) })
		switch {
		case len(nodes) == 0:
			problems = append(problems, spec.Problem{Code: spec.CodeNodeUnknown,
				Message: fmt.Sprintf("no node is called %q, since none was found at all", name),
				Fix:     "list it under nodes in the spec, or name its cluster under kubernetes or rancher"})
		case len(called) == 0:
			problems = append(problems, spec.Problem{Code: spec.CodeNodeUnknown,
				Message: fmt.Sprintf("no node is called %q", name),
				Fix:     "name one of: " + few(NodeNames(nodes))})
		case len(called) > 1:
			problems = append(problems, spec.Problem{Code: spec.CodeAmbiguous,
				Message: fmt.Sprintf("%q could be any of %s", name, few(NodeNames(called))),
				Fix:     "use the node's name"})
		}
	}
	return problems
}
