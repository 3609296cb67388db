package scaffold

import (
	"net/url"
	"regexp"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/netif"
	"github.com/sundown/sundown/spec"
)

// rancherCluster is a cluster in Rancher, as far as a source knows it.
type rancherCluster struct {
	url, cluster, caFile string
	privateCA            bool
}

// clusterInPath finds the id in an address of Rancher's dashboard, API or proxy.
var clusterInPath = regexp.MustCompile(`/(?:c|p|clusters)/(c-[a-z0-9-]+|local)(?:$|[/:])`)

// parseRancherURL keeps no login, path or query, any of which may hold a token.
func parseRancherURL(text string) (s rancherCluster) {
	u, err := url.Parse(text)
	if err != nil || !netif.IsConfidential(u) {
		return s
	}
	s.url = u.Scheme + "://" + u.Host
	if id := clusterInPath.FindStringSubmatch(u.Path); id != nil {
		s.cluster = id[1]
	}
	return s
}

// proxyOf returns the Rancher server through which a kubeconfig's current context leads, if it does.
func proxyOf(config *api.Config) rancherCluster {
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return rancherCluster{}
	}
	c := config.Clusters[current.Cluster]
	if !strings.Contains(c.Server, "/k8s/clusters/") {
		return rancherCluster{}
	}
	s := parseRancherURL(c.Server)
	s.privateCA = len(c.CertificateAuthorityData) > 0 || c.CertificateAuthority != ""
	return s
}

func (w *writer) fromURL(text, name string) error {
	s := parseRancherURL(text)
	if s.url == "" {
		return fault.New(spec.CodeSource, "write Rancher's address as https://rancher.example.com, or paste that of the cluster's page",
			"the URL is not an https address")
	}
	if s.cluster == "local" {
		s.cluster = "" // Rancher's own, on whose pages the others are listed
	}
	w.name(name, s.cluster)
	w.rancher(s)
	w.ssh(nil)
	return nil
}

func (w *writer) rancher(s rancherCluster) {
	w.section("rancher", "it knows the nodes; put an API token in $RANCHER_TOKEN_KEY")
	if s.url == "" {
		w.todo("rancher.url", "Rancher's address, such as https://rancher.example.com")
	} else {
		w.set("rancher.url", s.url, "")
	}
	if s.cluster != "" {
		w.set("rancher.cluster", s.cluster, "")
	}
	switch {
	case s.caFile != "":
		w.set("rancher.caFile", w.path(s.caFile), "")
	case s.privateCA:
		w.todo("rancher.caFile", "a file with Rancher's private CA (its setting cacerts); if this machine trusts it, remove this line")
	default:
		w.comment("rancher.", "caFile: rancher-ca.pem, if its CA is private")
	}
}
