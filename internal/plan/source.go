package plan

import (
	"errors"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Listed returns the nodes that the spec lists, itself or through nodesFrom.
func (f Findings) Listed() []Node { return Listed(withSourceNodes(f.Source.Facts, f.Spec)) }

func withSourceNodes(src facts.Source, s spec.Spec) spec.Spec {
	if s.NodesFrom != "" {
		s.Nodes = src.Nodes
	}
	return s
}

// checkSameSource refuses another source. The first is not read again, since it may be half destroyed.
func checkSameSource(src facts.Source, s spec.Spec) error {
	if s.NodesFrom != "" && s.NodesFrom != src.From {
		return errors.New("nodesFrom is new")
	}
	return nil
}

// sourceProblems leaves out that the source has no node, where Rancher or Kubernetes knew of some.
func (f Findings) sourceProblems() []spec.Problem {
	if f.skipsPurge() {
		return nil
	}
	return lists.Filter(f.Source.Problems, func(p spec.Problem) bool { return p.Code != spec.CodeNoNodes || len(f.Nodes) == 0 })
}

// hostProblems warns that a change to the spec's ssh section does not change a login that the source gives.
func (f Findings) hostProblems(hosts []Node) []spec.Problem {
	var problems []spec.Problem
	for _, n := range hosts {
		given := f.Spec.NodesFrom != "" && n.Listed.SSH.User+n.Listed.SSH.KeyFile != ""
		for _, p := range scanProblems([]Node{n}) {
			if given && slices.Contains([]spec.Code{spec.CodeSSHLogin, spec.CodeSSHKey, spec.CodeDockerDenied}, p.Code) {
				p.Fix += " (the login in " + f.Spec.NodesFrom + " wins over the spec's, so change it there)"
			}
			problems = append(problems, p)
		}
	}
	return problems
}

// sourceGone reports whether the source agrees that nothing is left: it was read, or is a state that has been emptied.
func (f Findings) sourceGone() bool {
	return len(f.Source.Problems) == 0 || f.Terraform.Facts.Lineage != "" && onlyCodes(f.Source.Problems, spec.CodeNoNodes)
}
