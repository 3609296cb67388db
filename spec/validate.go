package spec

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/netif"
)

// Validate checks everything that can be checked without I/O. The error is of
// type Errors, and holds every mistake.
func (s Spec) Validate() error {
	c := newChecker("")
	c.spec(s)
	return c.mistakes.orNil()
}

// ValidateName checks that a cluster's name is safe as a file name and as a workflow id.
func ValidateName(name string) error {
	c := newChecker("")
	c.name(name)
	return c.mistakes.orNil()
}

const sections = "the sections rancher, kubernetes, nodes and terraform"

func (c *checker) spec(s Spec) {
	if s.Version != 1 && (s.Version != 0 || c.given("version")) {
		c.fail("version", "is not one that this Sundown reads", "use version: 1")
	}
	c.name(s.Name)
	if s.Rancher != nil {
		c.rancher(*s.Rancher)
	}
	if s.Kubernetes != nil {
		c.kubernetes(*s.Kubernetes)
	}
	c.ssh("ssh", s.SSH)
	c.nodes(s.Nodes, s.SSH)
	c.nodesFrom(s)
	if s.Terraform != nil {
		c.terraform(*s.Terraform)
	}
	c.oneOf("order", string(s.Order), s.Order.choices())
	c.duration("drain.timeout", s.Drain.Timeout)
	c.oneOf("purge.scope", string(s.Purge.Scope), s.Purge.Scope.choices())
	c.hooks(s)
	c.rescue(s)
	c.ttl(s)
	if s.Approval != nil {
		c.signatures(*s.Approval)
	}
	c.combination(s)
}

func (c *checker) rescue(s Spec) {
	if s.Rescue == nil {
		return
	}
	c.required("rescue.dir", s.Rescue.Dir, "name the folder for the copies, such as dir: ~/backups")
	if s.Purge.Scope == ScopeNone {
		c.fail("rescue", "copies files from the hosts, but with purge.scope none no host is contacted", "take the backup with a hook that has `on: worker`")
	}
}

func (c *checker) ttl(s Spec) {
	c.duration("ttl", s.TTL)
	if s.TTL != 0 && !s.Expires.IsZero() {
		c.fail("ttl", "is set as well as expires", "keep one of the two")
	}
}

func (c *checker) signatures(s Signatures) {
	const most = 10
	c.required("approval.signers", s.Signers, "name an allowed_signers file, such as signers: allowed_signers")
	if s.Need < 0 || s.Need > most || s.Need == 0 && c.given("approval.need") {
		c.fail("approval.need", "is out of range", fmt.Sprintf("use a number from 1 to %d", most))
	}
}

// combination checks that the sections together make a teardown.
func (c *checker) combination(s Spec) {
	if s.Order == OrderDeleteFirst && s.Rancher != nil && s.Kubernetes == nil && !c.silenced["kubernetes"] {
		c.fail("order", "is delete-first, but Rancher's proxy to the cluster is gone after the delete",
			"add kubernetes.kubeconfig with a direct route to the API server, or use drain-first")
	}
	attempted := slices.ContainsFunc([]string{"rancher", "kubernetes", "nodes", "nodesFrom", "terraform"}, func(key string) bool { return c.silenced[key] })
	if s.Rancher == nil && s.Kubernetes == nil && len(s.Nodes) == 0 && s.NodesFrom == "" && s.Terraform == nil && !attempted {
		c.fail("", "names nothing to tear down", "add at least one of "+sections)
	} else if s.Purge.Scope == ScopeNone && s.Rancher == nil && s.Kubernetes == nil && s.Terraform == nil && !attempted {
		c.fail("purge.scope", "is none, and the spec has only hosts, so there is nothing to tear down", "use containers or host, or add a kubernetes or terraform section")
	}
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func (c *checker) name(name string) {
	c.required("name", name, "give the cluster a name, such as name: staging")
	if !validName.MatchString(name) {
		c.fail("name", "is not a valid name", "use at most 63 letters, digits, dots, hyphens and underscores, and start with a letter or digit")
	}
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// pastedToken matches a Rancher API token, or its secret half alone.
	pastedToken = regexp.MustCompile(`^([\w-]+:)?[a-z0-9]{40,}$|^(token|kubeconfig)-[\w-]+:\w+$`)
)

func (c *checker) rancher(r Rancher) {
	c.url("rancher.url", r.URL)
	c.duration("rancher.timeout", r.Timeout)
	if r.TokenEnv != "" && (!variableName.MatchString(r.TokenEnv) || pastedToken.MatchString(r.TokenEnv)) {
		c.fail("rancher.tokenEnv", "must be a variable's name, not the token itself",
			"export the token, and write the variable's name without $, such as RANCHER_TOKEN_KEY")
	}
	if pastedToken.MatchString(r.TokenFile) {
		c.fail("rancher.tokenFile", "must be a file's path, not the token itself", "save the token in a file, and write that file's path")
	}
	if r.TokenEnv != "" && r.TokenFile != "" {
		c.fail("rancher.tokenFile", "is set as well as tokenEnv", "keep one of the two")
	}
}

func (c *checker) url(key, text string) {
	const fix = "write the server's address, such as https://rancher.example.com"
	c.required(key, text, fix)
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		c.fail(key, "is not an https URL", fix)
	case u.User != nil:
		c.fail(key, "holds credentials", "remove them, and name the token in tokenEnv or tokenFile")
	case strings.ContainsAny(text, "?#"):
		c.fail(key, "has a query or a fragment", fix)
	case u.Scheme == "http" && !netif.IsLoopback(u.Hostname()):
		c.fail(key, "uses http, which would send the token in the clear", "use https, with caFile if the CA is private")
	case u.Port() != "":
		if port, err := strconv.ParseUint(u.Port(), 10, 16); err != nil || port == 0 {
			c.fail(key, "has a port out of range", "use a number from 1 to 65535")
		}
	}
}

func (c *checker) kubernetes(k Kubernetes) {
	if k.KubeconfigFrom == "" && !c.silenced["kubernetes.kubeconfigFrom"] {
		c.required("kubernetes.kubeconfig", k.Kubeconfig, "name the cluster's kubeconfig file; the ambient one is never used")
	} else if k.Kubeconfig != "" {
		c.fail("kubernetes.kubeconfigFrom", "is set as well as kubeconfig", "keep one of the two")
	}
}

func (c *checker) terraform(t Terraform) {
	c.required("terraform.dir", t.Dir, "name the folder of the root module, such as dir: .")
	if t.All && len(t.Targets) > 0 {
		c.fail("terraform.all", "is set as well as targets", "keep targets to destroy only those, or all to destroy everything in the state")
	}
	c.resources("terraform.targets", t.Targets)
	c.resources("terraform.keep", t.Keep)
	for i, kept := range t.Keep {
		if j := slices.Index(t.Targets, kept); j >= 0 {
			c.fail(item("terraform.keep", i), fmt.Sprintf("is also terraform.targets[%d]", j), "remove it from one of the two lists")
		}
	}
}

func (c *checker) resources(key string, addresses []string) {
	for i, text := range addresses {
		c.resource(item(key, i), text)
	}
}

func (c *checker) resource(key, text string) {
	if _, err := address.Parse(text); err != nil {
		c.fail(key, "is not the address of a Terraform resource or module",
			`write it as "terraform state list" prints it, in single quotes: 'module.nodes', 'aws_instance.node[0]' or 'aws_instance.node["a"]'`)
	}
}
