package source

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
)

func (p *page) fromKubeconfig(c *cluster, name string) error {
	if _, err := parseYAML(c.path, []byte(c.kubeconfig)); err != nil {
		return err
	}
	config, err := clientcmd.Load([]byte(c.kubeconfig))
	if err != nil || len(config.Contexts) == 0 {
		// The parser's own message can quote the file, credentials included.
		return problem("`kubectl --kubeconfig FILE config view` shows the fault", "%s is not a valid kubeconfig, or has no context", c.path)
	}
	contexts := slices.Sorted(maps.Keys(config.Contexts))
	current := chooseContext(contexts, config.CurrentContext, name)
	config.CurrentContext = current
	own := clusterOf(current)
	if own == "local" || own == "default" { // what RKE and K3s call every cluster
		own = cmp.Or(nameOf(c.path), own)
	}
	p.name(name, own)
	if s := proxyOf(config); s.url != "" {
		p.rancher(s)
	}
	p.section("kubernetes", "it knows the nodes")
	p.set("kubernetes.kubeconfig", p.path(c.path), "")
	switch {
	case current == "":
		p.todo("kubernetes.context", "one of "+few(contexts))
	case len(contexts) > 1:
		p.set("kubernetes.context", current, "check this: the file has "+few(contexts))
	default:
		p.set("kubernetes.context", current, "")
	}
	p.ssh(nil)
	return nil
}

// chooseContext returns "" where it would have to guess. A name that was asked for never
// falls back on the current context, or typing prod would approve the end of staging.
func chooseContext(contexts []string, current, name string) string {
	if wanted := cmp.Or(name, current); slices.Contains(contexts, wanted) {
		return wanted
	}
	if len(contexts) > 1 {
		contexts = slices.DeleteFunc(slices.Clone(contexts), func(context string) bool { return clusterOf(context) != name })
	}
	if len(contexts) != 1 {
		return ""
	}
	return contexts[0]
}

// clusterOf returns the prod of admin@prod, or of an ARN.
func clusterOf(context string) string { return context[strings.LastIndexAny(context, "/@")+1:] }

// kubernetes prefers the file that RKE writes, which is there before its state has a kubeconfig and is the one that people mend.
func (p *page) kubernetes(c *cluster, origin facts.Origin) {
	p.section("kubernetes", "")
	found := kubeconfigsBeside(c)
	state := strings.TrimSuffix(c.path, filepath.Ext(c.path)) + ".rkestate"
	switch {
	case len(found) == 1:
		p.set("kubernetes.kubeconfig", p.path(found[0]), "")
	case c.kubeconfig != "":
		p.set("kubernetes.kubeconfigFrom", p.reference(origin), "read from there when needed")
	case c.kind == rkeConfig && files.Exists(state):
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
func kubeconfigsBeside(c *cluster) []string {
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
	return lists.Filter(usual, files.Exists)
}
