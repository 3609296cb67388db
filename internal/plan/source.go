package plan

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Origin is a file or a Terraform folder that describes a cluster.
type Origin struct {
	Path string `json:"path"`
	// Resource chooses among several clusters in a Terraform state.
	Resource string `json:"resource,omitempty"`
	// Terraform says how a folder is read. It is zero unless the spec's own section names that folder.
	Terraform spec.Terraform `json:"terraform,omitzero"`
	// Planned asks for the cluster that the next apply would make, instead of the one in the state.
	Planned bool `json:"planned,omitempty"`
}

var withResource = regexp.MustCompile(`^(.*?)#((?:module|rke_cluster|rancher2_cluster\w*)\..+)$`)

// OriginOf reads the value of nodesFrom or kubeconfigFrom: a path, perhaps with #RESOURCE after it.
func OriginOf(s spec.Spec, value string) Origin {
	o := Origin{Path: value}
	if parts := withResource.FindStringSubmatch(value); parts != nil {
		o.Path, o.Resource = filepath.Clean(parts[1]), parts[2]
	}
	if t := s.Terraform; t != nil && t.Dir == o.Path {
		o.Terraform = spec.Terraform{Dir: t.Dir, Workspace: t.Workspace, VarFiles: t.VarFiles, Binary: t.Binary}
	}
	return o
}

// Source is what nodesFrom held when preflight read it.
type Source struct {
	// From is the value of nodesFrom.
	From  string      `json:"from,omitempty"`
	Nodes []spec.Node `json:"nodes,omitempty"`
	Notes []string    `json:"notes,omitempty"`
}

// Listed returns the nodes that the spec lists, itself or through nodesFrom.
func (f Facts) Listed() []Node { return Listed(f.Source.Facts.into(f.Spec)) }

func (src Source) into(s spec.Spec) spec.Spec {
	if s.NodesFrom != "" {
		s.Nodes = src.Nodes
	}
	return s
}

// same refuses another source. The first is not read again, since it may be half destroyed.
func (src Source) same(s spec.Spec) error {
	if s.NodesFrom != "" && s.NodesFrom != src.From {
		return errors.New("nodesFrom is new")
	}
	return nil
}

// sourceProblems leaves out that the source has no node, where Rancher or Kubernetes knew of some.
func (f Facts) sourceProblems() []spec.Problem {
	if f.Skips.Step(spec.StepPurge) {
		return nil
	}
	return lists.Filter(f.Source.Problems, func(p spec.Problem) bool { return p.Code != spec.CodeNoNodes || len(f.Nodes) == 0 })
}

// hostProblems warns that a change to the spec's ssh section mends no login that the source gives.
func (f Facts) hostProblems(hosts []Node) []spec.Problem {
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
func (f Facts) sourceGone() bool {
	return len(f.Source.Problems) == 0 || f.Terraform.Facts.Lineage != "" && only(f.Source.Problems, spec.CodeNoNodes)
}
