package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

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

var skippable = []spec.Step{
	spec.StepDrain, spec.StepDelete, spec.StepPurge, spec.StepDestroy,
	spec.StepBalancers, spec.StepReclaim, spec.StepAttachments, spec.StepEtcd,
}

// Skippable returns the steps, hooks aside, that a run with this goal can go without.
func Skippable(goal Goal) []spec.Step {
	return lists.Filter(skippable, func(step spec.Step) bool {
		_, err := parseSkip(goal, spec.Spec{}, string(step))
		return err == nil
	})
}

func parseSkip(goal Goal, s spec.Spec, text string) (Skip, error) {
	name, node, perNode := strings.Cut(text, ":")
	step := spec.Step(strings.ToLower(name))
	hook, isHook := hookNamed(s, name)
	if isHook {
		step = spec.Step(hook.Name)
	}
	var err error
	switch {
	case !isHook && !slices.Contains(skippable, step):
		err = fault.BadInput(fmt.Sprintf("%q is not a step that can be skipped", name),
			"skip drain, delete, purge or destroy; their parts balancers, reclaim (the deletion of volumes), attachments or etcd; or a hook of the spec by its name")
	// Passing over these would leave someone believing that they had spared something.
	case goal == Teardown && (step == spec.StepAttachments || step == spec.StepEtcd):
		err = fault.BadInput(name+" is a step only for a node that leaves a cluster that stays", "leave it out; to keep a teardown from deleting volumes, skip reclaim")
	case goal != Teardown && (step == spec.StepBalancers || step == spec.StepReclaim):
		err = fault.BadInput(name+" is a step only in the teardown of a whole cluster", "leave it out")
	case step == spec.StepDestroy && goal == Apply:
		err = fault.BadInput("an apply destroys what its plan says, and cannot skip that", "change the configuration instead")
	case perNode && step == spec.StepDestroy:
		err = fault.BadInput("destroy is not done node by node", "write --skip destroy; to spare one machine, add it to terraform.keep")
	case perNode && (step == spec.StepDelete && goal == Teardown || step == spec.StepBalancers || step == spec.StepReclaim || hook.Resource != ""):
		err = fault.BadInput(name+" is not done node by node", "write --skip "+name)
	// An empty shell variable must not turn one node's skip into everyone's.
	case perNode && node == "":
		err = fault.BadInput(fmt.Sprintf("--skip %q names no node", text), "write "+name+":NODE for one node, or "+name+" for all")
	}
	return Skip{step, node}, err
}

// Check refuses a name that is new to the plan and does not mean exactly one of
// its nodes, if those are known yet.
func (s Skips) Check(p Plan) error {
	added := lists.Filter(s.nodes(), func(name string) bool { return !slices.Contains(p.Skips.nodes(), name) })
	if problems := checkNames(added, slices.Concat(p.Nodes, p.strangers(p.Nodes))); len(problems) > 0 && len(p.Phases) > 0 {
		return problems[0]
	}
	return nil
}

func (s Skips) check(nodes []Node) []spec.Problem { return checkNames(s.nodes(), nodes) }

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
		called := lists.Filter(nodes, func(n Node) bool { return n.Called(name) })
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
