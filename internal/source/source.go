// Package source reads what operators already have: a Terraform folder or state,
// RKE's files, an Ansible inventory or a kubeconfig. It contacts no node, and
// returns a key that sits in a source only as a reference to it.
//
// Start at read, which tells the format and has its reader make a cluster. Nodes turns
// that into a run's nodes, Init into a draft of a spec, and Secret follows a reference.
package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// cluster is what a source says, whatever its format.
type cluster struct {
	kind  kind
	path  string
	name  string
	hosts []host
	notes []string
	// unknown is set when not even the number of nodes is known before an apply.
	unknown string
	// dir is where the source's relative paths start.
	dir string
	// kubeconfig is the text of the one that the source holds or is.
	kubeconfig string
	survey     state.Survey
}

// Nodes reads a source afresh. Beside the nodes that can be checked, it returns a problem for each that cannot.
func Nodes(ctx context.Context, origin facts.Origin) (facts.Source, error) {
	c, err := read(ctx, origin)
	if err != nil {
		return facts.Source{}, err
	}
	recent.keep(origin, c)
	if c.kind == kubeconfig {
		return facts.Source{}, problem("remove nodesFrom, and name the file in kubernetes.kubeconfig: the API server knows the nodes",
			"%s is a kubeconfig, which lists no nodes", origin.Path)
	}
	found, err := c.resolve(origin)
	faults := []error{err}
	for _, p := range found.Unchecked {
		faults = append(faults, p)
	}
	if err = errors.Join(faults...); err == nil && len(found.Nodes) == 0 {
		err = noNodes(origin)
	}
	return facts.Source{Nodes: found.Nodes, Notes: c.notes}, err
}

func noNodes(origin facts.Origin) error {
	return spec.Problem{Code: spec.CodeNoNodes, Message: origin.Path + " names no node of a cluster",
		Fix: "check that it is the right one, or list the hosts in the spec, under nodes"}
}

func read(ctx context.Context, origin facts.Origin) (*cluster, error) {
	f, err := open(origin.Path)
	if err != nil {
		return nil, err
	}
	if origin.Resource != "" && f.kind != terraformFolder && f.kind != terraformState {
		return nil, problem("remove the # and what follows it", "%s is not Terraform's, so it has no %s", f.path, origin.Resource)
	}
	c := &cluster{}
	switch f.kind {
	case terraformFolder:
		c, err = readFolder(ctx, origin)
	case terraformState:
		c, err = readState(f, origin.Resource)
	case rkeConfig:
		c, err = readRKEConfig(f)
	case rkeState:
		c, err = readRKEState(f)
	case inventory:
		c, err = readInventory(ctx, f)
	case kubeconfig:
		c.kubeconfig = string(f.text)
	}
	if err != nil {
		return nil, err
	}
	c.kind, c.path, c.dir = f.kind, f.path, cmp.Or(c.dir, filepath.Dir(f.path))
	return c, nil
}

func problem(fix, format string, args ...any) spec.Problem {
	return spec.Problem{Code: spec.CodeSource, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// maxProblems is how many of one source's faults are reported.
const maxProblems = 20

// few lists the first names and counts the rest.
func few(names []string) string { return prose.Few(names, 8) }

func place(name string, line int) string {
	if line == 0 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, line)
}

func lineAt(text []byte, offset int) int { return bytes.Count(text[:offset], []byte("\n")) + 1 }
