package scaffold

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/state"
)

// withoutSSH takes the place of the comments on logins.
func (w *writer) withoutSSH(platform facts.Platform) {
	why := fmt.Sprintf("the machines are %s's, and no host is contacted", platform)
	if platform == facts.Talos {
		why = "Talos has no SSH, so no host is contacted"
	}
	w.section("purge", "")
	w.set("purge.scope", "none", why)
}

// kubeconfigHint says how to get the kubeconfig of a cluster whose state holds none.
func kubeconfigHint(v state.Cluster) string {
	name, location := prose.ShellWord(v.Name), prose.ShellWord(v.Location)
	switch v.Platform {
	case facts.EKS:
		return fmt.Sprintf("the file that this writes: aws eks update-kubeconfig --name %s --region %s --kubeconfig kubeconfig", name, location)
	case facts.GKE:
		return fmt.Sprintf("the file that this writes: KUBECONFIG=kubeconfig gcloud container clusters get-credentials %s --location %s --project %s",
			name, location, prose.ShellWord(v.Project))
	case facts.Talos:
		return "the file that this writes: talosctl kubeconfig kubeconfig"
	}
	return "the cluster's kubeconfig file, for the drain; if the cluster is gone, remove this section"
}

// platformOf knows the kubeconfigs that the clouds' own commands write, by their current context.
func platformOf(config *api.Config) facts.Platform {
	context := config.Contexts[config.CurrentContext]
	if context == nil || config.Clusters[context.Cluster] == nil {
		return ""
	}
	var host string
	if server, err := url.Parse(config.Clusters[context.Cluster].Server); err == nil {
		host = strings.TrimSuffix(strings.ToLower(server.Hostname()), ".cn")
	}
	user := config.AuthInfos[context.AuthInfo]
	switch {
	case strings.HasSuffix(host, ".eks.amazonaws.com"), strings.HasPrefix(context.Cluster, "arn:aws:eks:"):
		return facts.EKS
	case strings.HasSuffix(host, ".azmk8s.io"):
		return facts.AKS
	case user != nil && user.Exec != nil && strings.HasPrefix(filepath.Base(user.Exec.Command), "gke-gcloud-auth-plugin"):
		return facts.GKE
	}
	return ""
}
