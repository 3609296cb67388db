package source

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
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
	p.name(name, cmp.Or(map[string]string{"local": nameOf(c.path), "default": nameOf(c.path)}[own], own))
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
