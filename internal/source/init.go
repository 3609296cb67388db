package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Init drafts a spec, to be saved in the current folder, from a source's path or a Rancher URL.
// An empty name is taken from the source.
func Init(ctx context.Context, from, name string) (Draft, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return Draft{}, err
	}
	p := &page{cwd: cwd}
	if strings.Contains(from, "://") {
		err = p.fromURL(from, name)
	} else {
		err = p.fromPath(ctx, from, name)
	}
	return p.Draft, err
}

func (p *page) fromPath(ctx context.Context, from, name string) (err error) {
	origin := facts.OriginOf(spec.Spec{}, from)
	if origin.Path, err = filepath.Abs(origin.Path); err != nil {
		return err
	}
	c, err := read(ctx, origin)
	if err != nil {
		return err
	}
	switch c.kind {
	case kubeconfig:
		return p.fromKubeconfig(c, name)
	case terraformFolder, terraformState:
		return p.fromTerraform(c, origin, name)
	}
	p.name(name, c.name, nameOf(c.path))
	if err := p.nodes(c, origin); err != nil {
		return err
	}
	p.kubernetes(c, origin)
	p.ssh(c.hosts)
	return nil
}

var (
	// commonName says nothing of which cluster it is.
	commonName = regexp.MustCompile(`^(cluster|hosts|inventory|inventories|terraform|infra|config|kubeconfig|admin|\.?kube|)$`)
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
func (p *page) name(names ...string) {
	const longest = 63
	p.comment("", "Check this with `sundown plan`, which changes nothing. Paths start at this file's folder.")
	if name := strings.Trim(notInName.ReplaceAllString(cmp.Or(names...), "-"), "-._"); name != "" {
		p.set("name", name[:min(len(name), longest)], "what you type to approve")
	} else {
		p.todo("name", "the cluster's name")
	}
}

func (p *page) reference(origin facts.Origin) string {
	return strings.TrimSuffix(p.path(origin.Path)+"#"+origin.Resource, "#")
}

func (p *page) nodes(c *cluster, origin facts.Origin) error {
	found, err := c.resolve(origin)
	if err != nil {
		return err
	}
	if len(found.Nodes) == 0 {
		return noNodes(origin)
	}
	addresses := lists.Map(found.Nodes, func(n spec.Node) string { return n.Address })
	p.set("nodesFrom", p.reference(origin), "read at each run; now "+few(addresses))
	for _, note := range c.notes {
		p.comment("", "Hosts %s", note)
	}
	return nil
}

// ssh is left to the person, since ~/.ssh/config may say it all.
func (p *page) ssh(hosts []host) {
	if len(hosts) > 0 && hosts[0].user != "" {
		p.comment("", "The nodes' logins come from there too. What it leaves out comes from an ssh section, then from ~/.ssh/config.")
		return
	}
	p.comment("", "The nodes are reached as ssh would reach them, by ~/.ssh/config. To log in otherwise:")
	p.comment("", "ssh: {user: rke, keyFile: ~/.ssh/id_ed25519}")
}
