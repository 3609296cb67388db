// Package source reads what operators already have: a Terraform folder or state,
// the files of RKE, k0sctl or KubeOne, an Ansible inventory or a kubeconfig. It contacts no node, and
// returns a key that is written in a source only as a reference to it.
//
// Start at Reader.Read, which detects the format and calls the reader for it.
package source

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"sync"

	tfjson "github.com/hashicorp/terraform-json"
	"golang.org/x/sync/singleflight"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Reader reads sources. Its functions are those of package terraform, which it needs for a Terraform folder.
type Reader struct {
	IsRoot, UsesOpenTofu func(dir string) bool
	ReadFolder           func(ctx context.Context, cfg spec.Terraform, resource string) (state.Cluster, error)
	PlanRKE              func(ctx context.Context, cfg spec.Terraform, resource string) (*tfjson.Plan, error)

	// cache saves a thousand logins from pulling the state a thousand times. It holds a *secrets for each cacheKey, in memory only.
	cache   sync.Map
	reading singleflight.Group
}

// Cluster is what a source says, whatever its format. It holds secrets.
type Cluster struct {
	Origin facts.Origin
	Format Format
	// Path is the origin's path or, if that is a folder with a source in it, the path of that file.
	Path  string
	Name  string
	Notes []string
	// Kubeconfig is the text of the kubeconfig that the source holds or is.
	Kubeconfig string
	// InState is set for a Terraform folder or state.
	InState state.Cluster
	// ByKubeOne is set if the nodes come from KubeOne's manifest, or from the Terraform outputs that it reads.
	ByKubeOne bool

	nodes []node
	// unknown names the argument that hides even the number of nodes until an apply.
	unknown string
	// dir is where the source's relative paths start.
	dir string
}

// Nodes reads a source anew. Besides the nodes that can be checked, it returns a problem for each that cannot.
func (r *Reader) Nodes(ctx context.Context, origin facts.Origin) (facts.Source, error) {
	c, err := r.Read(ctx, origin)
	if err != nil {
		return facts.Source{}, err
	}
	r.cacheSecrets(c)
	nodes, err := c.Nodes()
	return facts.Source{Nodes: nodes, Notes: c.Notes}, err
}

// Read reads a source of any format.
func (r *Reader) Read(ctx context.Context, origin facts.Origin) (c *Cluster, err error) {
	f := file{path: origin.Path, format: TerraformFolder}
	if !r.IsRoot(origin.Path) {
		if f, err = open(origin.Path); err != nil {
			return nil, err
		}
	}
	if origin.Resource != "" && f.format != TerraformFolder && f.format != TerraformState {
		return nil, problem("remove the # and what follows it", "%s is not Terraform's, so it has no %s", f.path, origin.Resource)
	}
	dir := filepath.Dir(f.path)
	switch f.format {
	case TerraformFolder:
		c, err = r.readFolder(ctx, origin)
		dir = f.path
	case TerraformState:
		c, err = readState(f, origin.Resource)
	case RKEConfig:
		c, err = readRKEConfig(f)
	case RKEState:
		c, err = readRKEState(f)
	case Inventory:
		dir = projectDir(f.path)
		c, err = readInventory(ctx, f, dir)
	case K0sctl:
		c, err = readK0sctl(f)
	case KubeOne:
		c, err = readKubeOne(f)
	case KubeOneOutputs:
		c, err = readKubeOneOutputs(f, func(...string) bool { return false })
	case Kubeconfig:
		c = &Cluster{Kubeconfig: string(f.text)}
	}
	if err != nil {
		return nil, err
	}
	c.Origin, c.Format, c.Path, c.dir = origin, f.format, f.path, dir
	return c, nil
}

func problem(fix, format string, args ...any) error {
	return fault.New(spec.CodeSource, fix, format, args...)
}

// maxProblems is how many of one source's problems are reported.
const maxProblems = 20

// few lists the first names and counts the rest.
func few(names []string) string { return prose.Few(names, 8) }

func fileLine(name string, line int) string {
	if line == 0 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, line)
}

func lineAt(text []byte, offset int) int { return bytes.Count(text[:offset], []byte("\n")) + 1 }
