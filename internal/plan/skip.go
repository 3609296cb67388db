package plan

import (
	"slices"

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

func (s Skip) covers(step spec.Step) bool { return s.Step == step || s.Step == parentOf(step) }

// Affect reports whether s, which grew from earlier, changes how the step is taken.
func (s Skips) Affect(step spec.Step, earlier Skips) bool {
	added := s.Steps[len(earlier.Steps):]
	perNode := !slices.ContainsFunc(Steps, func(row Step) bool { return row.Name == step && row.runsTerraform() })
	return perNode && len(s.DeadNodes) > len(earlier.DeadNodes) || slices.ContainsFunc(added, func(s Skip) bool { return s.covers(step) })
}
