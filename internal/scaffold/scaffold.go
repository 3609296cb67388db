// Package scaffold drafts a spec from a source, for `sundown init`. It contacts no node, and copies no secret.
package scaffold

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/source"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Drafter drafts specs.
type Drafter struct {
	Sources *source.Reader
	// ReadSettings reads the files of a Terraform folder.
	ReadSettings func(spec.Terraform) (state.Settings, error)
	// MachinesOf returns the Terraform addresses of the nodes' machines, matched as a plan matches them.
	MachinesOf func([]spec.Node, []facts.Member, []facts.Machine) []string
}

// Draft drafts a spec, to be saved in the current folder, from a source's path or a Rancher URL.
// An empty name is taken from the source.
func (d Drafter) Draft(ctx context.Context, from, name string) (Draft, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return Draft{}, err
	}
	w := &writer{cwd: cwd}
	if strings.Contains(from, "://") {
		err = w.fromURL(from, name)
	} else {
		err = d.fromPath(ctx, w, from, name)
	}
	return w.Draft, err
}

func (d Drafter) fromPath(ctx context.Context, w *writer, from, name string) (err error) {
	origin := facts.OriginOf(spec.Spec{}, from)
	if origin.Path, err = filepath.Abs(origin.Path); err != nil {
		return err
	}
	c, err := d.Sources.Read(ctx, origin)
	if err != nil {
		return err
	}
	switch c.Format {
	case source.Kubeconfig:
		return w.fromKubeconfig(c, name)
	case source.TerraformFolder, source.TerraformState:
		return d.fromTerraform(w, c, name)
	}
	w.name(name, c.Name, nameOf(c.Path))
	if err := w.nodes(c); err != nil {
		return err
	}
	w.kubernetes(c)
	w.ssh(c.Listed())
	return nil
}

var (
	// commonName matches the names of files and folders that do not identify a cluster.
	commonName = regexp.MustCompile(`^(cluster|hosts|inventory|inventories|terraform|tf|k0sctl|kubeone|infra|config|kubeconfig|admin|\.?kube|)$`)
	notInName  = regexp.MustCompile(`[^\w.-]+`)
)

// nameOf takes a name from a path: prod for both prod.yml and prod/cluster.yml.
func nameOf(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)); !commonName.MatchString(name) {
			return name
		}
	}
	return ""
}

// name begins the spec, with the first of the names that is not empty.
func (w *writer) name(names ...string) {
	const longest = 63
	w.comment("", "Check this with `sundown plan`, which changes nothing. Paths start at this file's folder.")
	if name := strings.Trim(notInName.ReplaceAllString(cmp.Or(names...), "-"), "-._"); name != "" {
		w.set("name", name[:min(len(name), longest)], "what you type to approve")
	} else {
		w.todo("name", "the cluster's name")
	}
}

func (w *writer) reference(origin facts.Origin) string {
	return strings.TrimSuffix(w.path(origin.Path)+"#"+origin.Resource, "#")
}

func (w *writer) nodes(c *source.Cluster) error {
	nodes, err := c.Nodes()
	if err != nil {
		return err
	}
	addresses := lists.Map(nodes, func(n spec.Node) string { return n.Address })
	w.set("nodesFrom", w.reference(c.Origin), "read at each run; now "+few(addresses))
	for _, note := range c.Notes {
		w.comment("", "Hosts %s", note)
	}
	return nil
}

// ssh writes only comments, since ~/.ssh/config may be all that is needed.
func (w *writer) ssh(nodes []spec.Node) {
	if len(nodes) > 0 && nodes[0].SSH.User != "" {
		w.comment("", "The nodes' logins come from there too. What it leaves out comes from an ssh section, then from ~/.ssh/config.")
		return
	}
	w.comment("", "The nodes are reached as ssh would reach them, by ~/.ssh/config. To log in otherwise:")
	w.comment("", "ssh: {user: rke, keyFile: ~/.ssh/id_ed25519}")
}

// few lists the first names and counts the rest.
func few(names []string) string { return prose.Few(names, 8) }
