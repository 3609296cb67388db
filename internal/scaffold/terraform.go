package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/source"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

func (d Drafter) fromTerraform(w *writer, c *source.Cluster, name string) (err error) {
	var settings state.Settings
	folder := d.Sources.Folder(c.Origin)
	if c.Format == source.TerraformFolder {
		if settings, err = d.ReadSettings(folder); err != nil {
			return err
		}
	}
	v := c.InState
	if v.Address == "" && len(v.Machines) == 0 && !c.ByKubeOne {
		return fault.New(spec.CodeSource, "check the folder and its workspace; before the first apply, `sundown preflight --from FOLDER` needs no spec",
			"the state of %s holds no cluster, and no machine of a known type", folder.Dir)
	}
	w.name(name, c.Name, settings.Workspace, nameOf(c.Path))
	if v.RancherID != "" {
		w.rancher(rancherOf(v, settings, folder.Dir))
	}
	switch {
	case v.Platform != "":
		w.kubernetes(c)
	case v.Address == "" && !c.ByKubeOne:
		w.comment("", "The state has no cluster resource, so it cannot tell a node from a bastion or a database.")
		w.comment("", "Kubernetes knows the nodes. If the cluster is gone, list them: nodes: [{address: ADDRESS}]")
		w.kubernetes(c)
	case v.RancherID == "" || v.RKE.Address != "": // Rancher's own list of nodes is fresher than the state's
		if err := w.nodes(c); err != nil {
			return err
		}
		w.kubernetes(c)
	}
	switch {
	case v.Platform != "":
		w.withoutSSH(v.Platform)
	case v.HasTalos():
		w.withoutSSH(facts.Talos)
	default:
		w.ssh(c.Listed())
	}
	if c.Format == source.TerraformState {
		w.comment("", "No machine is destroyed. For that, make the spec from the Terraform folder instead of its state.")
		return nil
	}
	if c.ByKubeOne && len(v.Machines) == 0 {
		w.comment("", "No machine is destroyed, since the state has none of a known type. To destroy any, add a terraform section.")
		return nil
	}
	w.terraform(folder, settings)
	var own []string
	if v.Address != "" || c.ByKubeOne {
		own = d.MachinesOf(c.Listed(), v.Members, v.Machines)
	}
	w.targets(v, own)
	return nil
}

func rancherOf(v state.Cluster, settings state.Settings, dir string) rancherCluster {
	var s rancherCluster
	if config, err := clientcmd.Load([]byte(v.RancherKubeconfig)); err == nil {
		// With an authorized cluster endpoint, the current context may bypass Rancher.
		for name := range config.Contexts {
			config.CurrentContext = name
			s = cmp.Or(s, proxyOf(config))
		}
	}
	s.url, s.cluster = cmp.Or(parseRancherURL(settings.RancherURL).url, s.url), v.RancherID
	if s.caFile = settings.RancherCAFile; s.caFile != "" && !filepath.IsAbs(s.caFile) {
		s.caFile = filepath.Join(dir, s.caFile)
	}
	return s
}

func (w *writer) terraform(folder spec.Terraform, settings state.Settings) {
	w.section("terraform", "")
	w.set("terraform.dir", w.path(folder.Dir), "")
	if folder.Binary != "" {
		w.set("terraform.binary", folder.Binary, "")
	}
	if settings.Workspace != "" {
		w.set("terraform.workspace", settings.Workspace, "")
	}
	files := lists.Map(settings.VarFiles, func(name string) string { return w.path(filepath.Join(folder.Dir, name)) })
	switch {
	case len(settings.Unset) > 0:
		w.todo("terraform.varFiles", "a list of the files that set "+few(settings.Unset)+candidates(files)+"; if you use TF_VAR_*, remove this line")
	case len(files) > 0:
		w.comment("terraform.", "varFiles: add those that you apply with%s", candidates(files))
	}
}

func candidates(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (there is " + few(names) + ")"
}

// targets lists what to destroy, given the addresses of the cluster's own machines.
func (w *writer) targets(v state.Cluster, own []string) {
	const key = "terraform.targets"
	if v.Address == "" && len(own) == 0 {
		w.todo(key, "the machines that are this cluster's nodes; remove the # before each of them below")
		for _, name := range v.MachineResources() {
			w.line(key+".", "# - "+quote(name), "")
		}
		return
	}
	t := v.Targets(own)
	w.section(key, "")
	w.items(key, t.Own)
	if len(t.Along) > 0 {
		w.comment(key+".", "Terraform destroys these too, since they depend on the above. To keep one, move it to keep.")
		w.items(key, t.Along)
	}
	if len(t.Keep) > 0 {
		w.section("terraform.keep", "these depend on the targets too, but they may hold data or be another cluster's; to destroy one, move it to targets")
		w.items("terraform.keep", t.Keep)
	}
	machines := lists.Map(v.Machines, facts.AddressOfMachine)
	if others := lists.Filter(machines, func(address string) bool { return !slices.Contains(own, address) }); len(others) > 0 {
		w.comment(key, "These machines are not clearly this cluster's, so they stay unless you add them: %s", few(others))
	}
	if t.Others > 0 {
		w.comment(key, "Other resources, which stay: %d", t.Others)
	}
	if t.Others > 0 && v.Platform != "" {
		w.comment(key, "To destroy the whole state, with any network in it, write `all: true` in place of targets and keep.")
	}
}
