package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

// Skips is what the operator told a run to go without.
type Skips struct {
	steps []skip
	dead  []string
}

type skip struct {
	step spec.Step
	// node is empty when the whole step is skipped.
	node string
}

// ParseSkips reads the values of --skip and --dead.
func ParseSkips(steps, dead []string) (Skips, error) {
	if slices.Contains(dead, "") {
		return Skips{}, badInput("--dead needs a node", "give the node's name or address")
	}
	skips := Skips{dead: dead}
	for _, text := range steps {
		s, err := parseSkip(text)
		if err != nil {
			return Skips{}, err
		}
		skips.steps = append(skips.steps, s)
	}
	return skips, nil
}

func parseSkip(text string) (skip, error) {
	name, node, perNode := strings.Cut(text, ":")
	s := skip{spec.Step(strings.ToLower(name)), node}
	switch s.step {
	case spec.StepDrain, spec.StepPurge:
		// An empty shell variable must not turn one node's skip into everyone's.
		if perNode && node == "" {
			return s, badInput(fmt.Sprintf("--skip %q names no node", text), "write "+name+":NODE for one node, or "+name+" for all")
		}
	case spec.StepDelete, spec.StepDestroy:
		if perNode {
			return s, badInput(name+" is not done node by node", "write --skip "+name+"; to spare one machine, add it to terraform.keep")
		}
	default:
		return s, badInput(fmt.Sprintf("%q is not a step that can be skipped", name), "skip drain, delete, purge or destroy")
	}
	return s, nil
}

func badInput(message, fix string) spec.Problem {
	return spec.Problem{Code: spec.CodeBadInput, Message: message, Fix: fix}
}

// With returns both sets together.
func (s Skips) With(more Skips) Skips {
	return Skips{steps: union(s.steps, more.steps), dead: union(s.dead, more.dead)}
}

func union[T comparable](have, more []T) []T {
	all := slices.Clone(have)
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// Step reports whether the step is skipped as a whole.
func (s Skips) Step(step spec.Step) bool {
	return slices.Contains(s.steps, skip{step: owner(step)})
}

// On reports whether the step is skipped on that node.
func (s Skips) On(step spec.Step, n Node) bool {
	return s.Step(step) || slices.ContainsFunc(s.steps, func(s skip) bool {
		return s.step == owner(step) && s.node != "" && n.Called(s.node)
	})
}

// Dead reports whether the node was declared dead.
func (s Skips) Dead(n Node) bool { return slices.ContainsFunc(s.dead, n.Called) }

// owner is the step under whose name a step is skipped.
func owner(step spec.Step) spec.Step {
	switch step {
	case spec.StepCordon:
		return spec.StepDrain
	case spec.StepVerify:
		return spec.StepPurge
	case spec.StepRelease:
		return spec.StepDestroy
	}
	return step
}

// Affect reports whether s, which grew from earlier, changes how the step is taken.
func (s Skips) Affect(step spec.Step, earlier Skips) bool {
	added := s.steps[len(earlier.steps):]
	perNode := owner(step) == spec.StepDrain || owner(step) == spec.StepPurge
	return perNode && len(s.dead) > len(earlier.dead) || slices.ContainsFunc(added, func(s skip) bool { return s.step == owner(step) })
}

// Check refuses a name that does not mean exactly one of the plan's nodes, if those are known yet.
func (s Skips) Check(p Plan) error {
	if problems := s.check(p.Nodes); len(problems) > 0 && len(p.Phases) > 0 {
		return problems[0]
	}
	return nil
}

// check finds the names that do not mean exactly one node.
func (s Skips) check(nodes []Node) []spec.Problem {
	names := slices.Clone(s.dead)
	for _, s := range s.steps {
		if s.node != "" {
			names = union(names, []string{s.node})
		}
	}
	var problems []spec.Problem
	for _, name := range names {
		called := filter(nodes, func(n Node) bool { return n.Called(name) })
		switch {
		case len(called) == 0:
			problems = append(problems, spec.Problem{Code: spec.CodeNodeUnknown,
				Message: fmt.Sprintf("no node is called %q", name),
				Fix:     "name one of: " + few(nodeNames(nodes))})
		case len(called) > 1:
			problems = append(problems, spec.Problem{Code: spec.CodeAmbiguous,
				Message: fmt.Sprintf("%q could be any of %s", name, few(nodeNames(called))),
				Fix:     "use the node's name"})
		}
	}
	return problems
}
