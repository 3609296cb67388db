package source

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/plan"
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
	origin := plan.OriginOf(spec.Spec{}, from)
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

func (p *page) reference(origin plan.Origin) string {
	return strings.TrimSuffix(p.path(origin.Path)+"#"+origin.Resource, "#")
}

func (p *page) nodes(c *cluster, origin plan.Origin) error {
	found, err := c.resolve(origin)
	if err != nil {
		return err
	}
	if len(found.Nodes) == 0 {
		return noNodes(origin)
	}
	var addresses []string
	for _, n := range found.Nodes {
		addresses = append(addresses, n.Address)
	}
	p.set("nodesFrom", p.reference(origin), "read at each run; now "+few(addresses))
	for _, note := range c.notes {
		p.comment("", "Hosts %s", note)
	}
	return nil
}

// kubernetes prefers the file that RKE writes, which is there before its state has a kubeconfig and is the one that people mend.
func (p *page) kubernetes(c *cluster, origin plan.Origin) {
	p.section("kubernetes", "")
	files := kubeconfigsBeside(c)
	state := strings.TrimSuffix(c.path, filepath.Ext(c.path)) + ".rkestate"
	switch {
	case len(files) == 1:
		p.set("kubernetes.kubeconfig", p.path(files[0]), "")
	case c.kubeconfig != "":
		p.set("kubernetes.kubeconfigFrom", p.reference(origin), "read from there when needed")
	case c.kind == rkeConfig && exists(state):
		p.set("kubernetes.kubeconfigFrom", p.path(state), "read from there when needed")
	case c.kind == rkeConfig:
		p.set("kubernetes.kubeconfig", p.path(rkeKubeconfig(c.path)), "`rke up` will write it; if the cluster is gone, remove this section")
	default:
		p.todo("kubernetes.kubeconfig", "the cluster's kubeconfig file, for the drain; if the cluster is gone, remove this section")
	}
}

func rkeKubeconfig(config string) string {
	return filepath.Join(filepath.Dir(config), "kube_config_"+filepath.Base(config))
}

// kubeconfigsBeside returns the files that exist where the source's own tool leaves a kubeconfig.
func kubeconfigsBeside(c *cluster) (files []string) {
	stem, dir := strings.TrimSuffix(c.path, filepath.Ext(c.path)), filepath.Dir(c.path)
	var usual []string
	switch {
	case c.kind == rkeConfig:
		usual = []string{rkeKubeconfig(c.path)}
	case c.kind == rkeState:
		usual = []string{rkeKubeconfig(stem + ".yml"), rkeKubeconfig(stem + ".yaml")}
	case c.survey.Address == "":
		if c.kind == terraformFolder {
			dir = c.path
		}
		for _, name := range []string{"artifacts/admin.conf", "kubeconfig", "kubeconfig.yaml", "kubeconfig.yml", "kube_config_cluster.yml"} {
			usual = append(usual, filepath.Join(dir, name))
		}
	}
	for _, path := range usual {
		if exists(path) {
			files = append(files, path)
		}
	}
	return files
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
