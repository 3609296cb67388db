package spec

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/canonical"
)

func (c *checker) ssh(key string, s SSH) {
	c.user(key+".user", s.User)
	c.port(key+".port", s.Port)
	c.oneOf(key+".hostKeys", string(s.HostKeys), s.HostKeys.choices())
	c.duration(key+".timeout", s.Timeout)
	if b := s.Bastion; b != nil {
		c.address(key+".bastion.address", b.Address, "")
		c.user(key+".bastion.user", b.User)
		c.port(key+".bastion.port", b.Port)
	}
}

func (c *checker) user(key, user string) {
	if c.oneLine(key, user) && strings.Contains(user, ":") {
		c.fail(key, "is not a user's name", "write the name alone; Sundown logs in with keys, never with a password")
	}
}

const maxNodes = 1000

func (c *checker) nodes(nodes []Node, defaults SSH) {
	if len(nodes) == 0 && (nodes != nil || c.given("nodes")) {
		c.fail("nodes", "is empty", "list the hosts, or remove the key to ask Rancher or Kubernetes for them")
	}
	if len(nodes) > maxNodes {
		c.fail("nodes", fmt.Sprintf("lists %d hosts, and the limit is %d", len(nodes), maxNodes), "purge the hosts in several runs")
		return
	}
	for i, n := range nodes {
		key := item("nodes", i)
		c.address(key+".address", n.Address, "ssh.")
		c.ssh(key+".ssh", n.SSH)
		c.resources(key+".resources", n.Resources)
		if n.Name != "" && !hostName.MatchString(n.Name) {
			c.fail(key+".name", "is not a node's name", `write it as "kubectl get nodes" prints it`)
		}
		if n.DockerSocket != "" && c.oneLine(key+".dockerSocket", n.DockerSocket) && !path.IsAbs(n.DockerSocket) {
			c.fail(key+".dockerSocket", "must be an absolute path on the host", "write it without unix:// or ~, such as /var/run/docker.sock")
		}
	}
	c.distinct(nodes, defaults)
}

func (c *checker) distinct(nodes []Node, defaults SSH) {
	type endpoint struct {
		host string
		port int
	}
	endpoints, names := map[endpoint]string{}, map[string]string{}
	for i, n := range nodes {
		key := item("nodes", i)
		at := endpoint{canonical.Host(n.Address), cmp.Or(n.SSH.Port, defaults.Port, 22)}
		if first, ok := endpoints[at]; ok {
			c.fail(key+".address", "has the same address and port as "+first, "list each host once")
		}
		endpoints[at] = cmp.Or(endpoints[at], key)

		name := strings.ToLower(n.Name)
		if first, ok := names[name]; ok && name != "" {
			c.fail(key+".name", "is also the name of "+first, "give each node its own name in Kubernetes")
		}
		names[name] = cmp.Or(names[name], key)
	}
}

var (
	hostName = regexp.MustCompile(`^\w[\w.+-]{0,252}$`)
	// Resolvers read "10.1" and "010.0.0.1" as addresses that their author did not mean.
	numeric = regexp.MustCompile(`^[\d.]+$`)
)

// address checks a host's address. In the fixes, prefix comes before the keys user and port.
func (c *checker) address(key, address, prefix string) {
	const fix = "write one host name, IP address or alias from ~/.ssh/config"
	c.required(key, address, fix)
	switch _, err := netip.ParseAddr(address); {
	case err == nil:
	case strings.Contains(address, "://"):
		c.fail(key, "has a scheme in it", fix)
	case strings.Contains(address, "@"):
		c.fail(key, "has a user in it", "write the host alone, and the user in "+prefix+"user")
	case strings.Count(address, ":") == 1, strings.Contains(address, "]:"):
		c.fail(key, "has a port in it", "write the host alone, and the port in "+prefix+"port")
	case numeric.MatchString(address):
		c.fail(key, "is not a valid IP address", "write four numbers from 0 to 255, without leading zeros")
	case !hostName.MatchString(address):
		c.fail(key, "is not a host's address", fix+", without brackets")
	}
}

func (c *checker) nodesFrom(s Spec) {
	switch {
	case s.NodesFrom != "" && len(s.Nodes) > 0:
		c.fail("nodesFrom", "is set as well as nodes", "keep one of the two")
	case strings.Contains(s.NodesFrom, "://"):
		c.fail("nodesFrom", "is a URL, not a file or a folder", "to ask Rancher for the nodes, remove it and set rancher.url")
	}
}
