package source

import (
	"net/url"
	"regexp"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"
)

// server is a cluster in Rancher, as far as a source knows it.
type server struct {
	url, cluster, caFile string
	privateCA            bool
}

// clusterInPath finds the id in an address of Rancher's dashboard, API or proxy.
var clusterInPath = regexp.MustCompile(`/(?:c|p|clusters)/(c-[a-z0-9-]+|local)(?:$|[/:])`)

// parseServer keeps no login, path or query, any of which may hold a token.
func parseServer(text string) (s server) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" {
		return s
	}
	s.url = "https://" + u.Host
	if id := clusterInPath.FindStringSubmatch(u.Path); id != nil {
		s.cluster = id[1]
	}
	return s
}

// proxyOf returns the Rancher server through which a kubeconfig's current context leads, if it does.
func proxyOf(config *api.Config) server {
	current := config.Contexts[config.CurrentContext]
	if current == nil || config.Clusters[current.Cluster] == nil {
		return server{}
	}
	c := config.Clusters[current.Cluster]
	if !strings.Contains(c.Server, "/k8s/clusters/") {
		return server{}
	}
	s := parseServer(c.Server)
	s.privateCA = len(c.CertificateAuthorityData) > 0 || c.CertificateAuthority != ""
	return s
}

func (p *page) fromURL(text, name string) error {
	s := parseServer(text)
	if s.url == "" {
		return problem("write Rancher's address as https://rancher.example.com, or paste that of the cluster's page", "the URL is not an https address")
	}
	if s.cluster == "local" {
		s.cluster = "" // Rancher's own, on whose pages the others are listed
	}
	p.name(name, s.cluster)
	p.rancher(s)
	p.ssh(nil)
	return nil
}

func (p *page) rancher(s server) {
	p.section("rancher", "it knows the nodes; put an API token in $RANCHER_TOKEN_KEY")
	if s.url == "" {
		p.todo("rancher.url", "Rancher's address, such as https://rancher.example.com")
	} else {
		p.set("rancher.url", s.url, "")
	}
	if s.cluster != "" {
		p.set("rancher.cluster", s.cluster, "")
	}
	switch {
	case s.caFile != "":
		p.set("rancher.caFile", p.path(s.caFile), "")
	case s.privateCA:
		p.todo("rancher.caFile", "a file with Rancher's private CA (its setting cacerts); if this machine trusts it, remove this line")
	default:
		p.comment("rancher.", "caFile: rancher-ca.pem, if its CA is private")
	}
}
