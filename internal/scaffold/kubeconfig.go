package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/source"
	"github.com/sundown/sundown/spec"
)

func (w *writer) fromKubeconfig(c *source.Cluster, name string) error {
	config, err := clientcmd.Load([]byte(c.Kubeconfig))
	if err != nil || len(config.Contexts) == 0 {
		// The parser's own message can quote the file, credentials included.
		return fault.New(spec.CodeSource, "`kubectl --kubeconfig FILE config view` shows the error",
			"%s is not a valid kubeconfig, or has no context", c.Path)
	}
	contexts := slices.Sorted(maps.Keys(config.Contexts))
	current := chooseContext(contexts, config.CurrentContext, name)
	config.CurrentContext = current
	own := clusterOf(current)
	if own == "local" || own == "default" { // what RKE and K3s call every cluster
		own = cmp.Or(nameOf(c.Path), own)
	}
	w.name(name, own)
	if s := proxyOf(config); s.url != "" {
		w.rancher(s)
	}
	w.section("kubernetes", "it knows the nodes")
	w.set("kubernetes.kubeconfig", w.path(c.Path), "")
	switch {
	case current == "":
		w.todo("kubernetes.context", "one of "+few(contexts))
	case len(contexts) > 1:
		w.set("kubernetes.context", current, "check this: the file has "+few(contexts))
	default:
		w.set("kubernetes.context", current, "")
	}
	if platform := platformOf(config); platform != "" {
		w.withoutSSH(platform)
		w.comment("", "The cluster itself is not destroyed. For that, make the spec from its Terraform folder instead.")
	} else {
		w.ssh(nil)
	}
	return nil
}

// chooseContext returns "" where it would have to guess. A name that was asked for never
// falls back on the current context, since typing prod would then approve the teardown of staging.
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

// clusterOf returns the prod of admin@prod, of gke_PROJECT_LOCATION_prod, or of an ARN.
func clusterOf(context string) string {
	if parts := strings.Split(context, "_"); len(parts) == 4 && parts[0] == "gke" {
		return parts[3]
	}
	return context[strings.LastIndexAny(context, "/@")+1:]
}

// kubernetes prefers the file that RKE writes, which is there before its state has a kubeconfig and is the one that people edit.
func (w *writer) kubernetes(c *source.Cluster) {
	w.section("kubernetes", "")
	found := kubeconfigsBeside(c)
	state := strings.TrimSuffix(c.Path, filepath.Ext(c.Path)) + ".rkestate"
	switch {
	case len(found) == 1:
		w.set("kubernetes.kubeconfig", w.path(found[0]), "")
	case c.Kubeconfig != "":
		w.set("kubernetes.kubeconfigFrom", w.reference(c.Origin), "read from there when needed")
	case c.Format == source.RKEConfig && files.Exists(state):
		w.set("kubernetes.kubeconfigFrom", w.path(state), "read from there when needed")
	case c.Format == source.RKEConfig:
		w.set("kubernetes.kubeconfig", w.path(rkeKubeconfig(c.Path)), "`rke up` will write it; if the cluster is gone, remove this section")
	default:
		w.todo("kubernetes.kubeconfig", kubeconfigHint(c.InState))
	}
}

func rkeKubeconfig(config string) string {
	return filepath.Join(filepath.Dir(config), "kube_config_"+filepath.Base(config))
}

// kubeconfigsBeside returns the files that exist where the source's own tool leaves a kubeconfig.
func kubeconfigsBeside(c *source.Cluster) []string {
	stem, dir := strings.TrimSuffix(c.Path, filepath.Ext(c.Path)), filepath.Dir(c.Path)
	var usual []string
	switch {
	case c.Format == source.RKEConfig:
		usual = []string{rkeKubeconfig(c.Path)}
	case c.Format == source.RKEState:
		usual = []string{rkeKubeconfig(stem + ".yml"), rkeKubeconfig(stem + ".yaml")}
	case c.InState.Address == "" || c.InState.Platform != "":
		if c.Format == source.TerraformFolder {
			dir = c.Path
		}
		if c.ByKubeOne {
			usual = []string{filepath.Join(dir, c.Name+"-kubeconfig")}
		}
		for _, name := range []string{"artifacts/admin.conf", "kubeconfig", "kubeconfig.yaml", "kubeconfig.yml", "kube_config_cluster.yml"} {
			usual = append(usual, filepath.Join(dir, name))
		}
	}
	return lists.Filter(usual, files.Exists)
}
