package source

import (
	"cmp"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/internal/terraform/state"
)

func (p *page) fromTerraform(c *cluster, origin facts.Origin, name string) (err error) {
	var settings state.Settings
	if c.kind == terraformFolder {
		if settings, err = terraform.ReadSettings(folderOf(origin)); err != nil {
			return err
		}
	}
	v := c.survey
	if v.Address == "" && len(v.Machines) == 0 {
		return problem("check the folder and its workspace; before the first apply, `sundown preflight --from FOLDER` needs no spec",
			"the state of %s holds no cluster, and no machine of a known type", origin.Path)
	}
	p.name(name, c.name, settings.Workspace, nameOf(c.path))
	if v.RancherID != "" {
		p.rancher(rancherOf(v, settings, origin.Path))
	}
	switch {
	case v.Address == "":
		p.comment("", "The state has no cluster resource, so it cannot tell a node from a bastion or a database.")
		p.comment("", "Kubernetes knows the nodes. If the cluster is gone, list them: nodes: [{address: ADDRESS}]")
		p.kubernetes(c, origin)
	case v.RancherID == "" || v.RKE.Address != "": // Rancher's own list of nodes is fresher than the state's
		if err := p.nodes(c, origin); err != nil {
			return err
		}
		p.kubernetes(c, origin)
	}
	p.ssh(c.hosts)
	if c.kind == terraformState {
		p.comment("", "No machine is destroyed. For that, make the spec from the Terraform folder instead of its state.")
		return nil
	}
	p.terraform(origin, settings)
	p.targets(c)
	return nil
}

func rancherOf(v state.Survey, settings state.Settings, dir string) server {
	var s server
	if config, err := clientcmd.Load([]byte(v.RancherKubeconfig)); err == nil {
		// With an authorized cluster endpoint, the current context may bypass Rancher.
		for name := range config.Contexts {
			config.CurrentContext = name
			s = cmp.Or(s, proxyOf(config))
		}
	}
	s.url, s.cluster = cmp.Or(parseServer(settings.RancherURL).url, s.url), v.RancherID
	if s.caFile = settings.RancherCAFile; s.caFile != "" && !filepath.IsAbs(s.caFile) {
		s.caFile = filepath.Join(dir, s.caFile)
	}
	return s
}

func (p *page) terraform(origin facts.Origin, settings state.Settings) {
	p.section("terraform", "")
	p.set("terraform.dir", p.path(origin.Path), "")
	if binary := folderOf(origin).Binary; binary != "" {
		p.set("terraform.binary", binary, "")
	}
	if settings.Workspace != "" {
		p.set("terraform.workspace", settings.Workspace, "")
	}
	var files []string
	for _, name := range settings.VarFiles {
		files = append(files, p.path(filepath.Join(origin.Path, name)))
	}
	switch {
	case len(settings.Unset) > 0:
		p.todo("terraform.varFiles", "a list of the files that set "+few(settings.Unset)+candidates(files)+"; if you use TF_VAR_*, remove this line")
	case len(files) > 0:
		p.comment("terraform.", "varFiles: add those that you apply with%s", candidates(files))
	}
}

func candidates(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (there is " + few(names) + ")"
}

func (p *page) targets(c *cluster) {
	const key = "terraform.targets"
	if c.survey.Address == "" {
		p.todo(key, "the machines that are this cluster's nodes; take the # from each one below")
		for _, name := range c.survey.MachineResources() {
			p.line(key+".", "# - "+quote(name), "")
		}
		return
	}
	own, others := c.machines()
	t := c.survey.Targets(own)
	p.section(key, "")
	p.items(key, t.Own)
	if len(t.Along) > 0 {
		p.comment(key+".", "Terraform takes these along, since they depend on the above. To spare one, move it to keep.")
		p.items(key, t.Along)
	}
	if len(t.Keep) > 0 {
		p.section("terraform.keep", "Terraform would take these along too, but they may hold data or be another cluster's; to destroy one, move it to targets")
		p.items("terraform.keep", t.Keep)
	}
	if len(others) > 0 {
		p.comment(key, "These machines are not clearly this cluster's, so they stay unless you add them: %s", few(others))
	}
	if t.Others > 0 {
		p.comment(key, "Resources that are not concerned, and stay: %d", t.Others)
	}
}

// machines divides the state's machines into the cluster's and the others.
func (c *cluster) machines() (own, others []string) {
	members := map[string]facts.Member{}
	for _, m := range c.survey.Members {
		members[m.Name] = m
	}
	var nodes []plan.Node
	for _, h := range c.hosts {
		nodes = append(nodes, plan.Node{Name: h.name, Listed: h.node(), Access: facts.Access{Address: h.address}, Member: members[h.name]})
	}
	own = plan.MachinesOf(nodes, c.survey.Machines)
	for _, m := range c.survey.Machines {
		if !slices.Contains(own, m.Address) {
			others = append(others, m.Address)
		}
	}
	return own, others
}
