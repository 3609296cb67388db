package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/internal/canonical"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/netif"
	"github.com/sundown/sundown/spec"
)

// A Resolver returns the addresses that a name has for the cluster's nodes, or nothing if it does not know.
type Resolver func(ctx context.Context, name string) []string

// An endpointSource is a ConfigMap that tells nodes where the control plane is.
type endpointSource struct {
	namespace, name, key string
	servers              func(text string) []string
}

// kubeadm writes all three, and k0s the last.
var endpointSources = []endpointSource{
	{metav1.NamespacePublic, "cluster-info", "kubeconfig", kubeconfigServers},
	{metav1.NamespaceSystem, "kubeadm-config", "ClusterConfiguration", controlPlaneEndpoint},
	{metav1.NamespaceSystem, "kube-proxy", "kubeconfig.conf", kubeconfigServers},
}

func kubeconfigServers(text string) (servers []string) {
	if config, err := clientcmd.Load([]byte(text)); err == nil {
		for _, cluster := range config.Clusters {
			servers = append(servers, cluster.Server)
		}
	}
	return servers
}

func controlPlaneEndpoint(text string) []string {
	var config struct {
		Endpoint string `yaml:"controlPlaneEndpoint"`
	}
	_ = yaml.Unmarshal([]byte(text), &config) // kubeadm could not use it either
	return []string{config.Endpoint}
}

// hostOf takes a URL, or a host with or without a port. It returns "" for the node's own loopback, where a local load balancer listens.
func hostOf(server string) string {
	if _, err := netip.ParseAddr(server); err != nil {
		if !strings.Contains(server, "://") {
			server = "https://" + server
		}
		parsed, err := url.Parse(server)
		if err != nil {
			return ""
		}
		server = parsed.Hostname()
	}
	if netif.IsLoopback(server) {
		return ""
	}
	return canonical.Host(server)
}

// CheckEndpoint refuses to remove the node by whose address the others reach the control plane.
func (c *Client) CheckEndpoint(ctx context.Context, leaving []facts.Member, resolve Resolver) (notes []string, err error) {
	servers := lists.Filter(leaving, func(m facts.Member) bool { return m.ControlPlane || m.Etcd && m.Installer.ManagesEtcd() })
	switch {
	// Each of RKE's nodes has a proxy to all servers, and Rancher tells the nodes that it manages of any change.
	case len(servers) == 0, servers[0].Installer == facts.ByRKE, servers[0].RancherID != "":
		return nil, nil
	case servers[0].Installer.ManagesEtcd():
		return c.registrationNotes(ctx, leaving, servers, resolve)
	}
	hosts, namedIn, err := c.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		switch node, known := leadsOnlyTo(ctx, host, servers, resolve); {
		case node != "":
			return nil, spec.Problem{Node: node, Code: spec.CodeQuorum,
				Message: fmt.Sprintf("the other nodes reach the control plane at %s, which is this node (ConfigMap %s)", host, few(namedIn[host])),
				Fix: "move that address, if it is a name, to a node that stays; or put a load balancer or such a node in its place, in each of those " +
					"ConfigMaps and in the kubelet's kubeconfig on every node, and restart the kubelets and kube-proxy"}
		case !known:
			notes = append(notes, fmt.Sprintf("the nodes reach the control plane at %s, a name that could not be looked up: check that it leads to a node that stays", host))
		}
	}
	return notes, nil
}

// endpoints returns the hosts at which nodes are told to find the control plane, and the ConfigMaps that name each.
func (c *Client) endpoints(ctx context.Context) (hosts []string, namedIn map[string][]string, err error) {
	if err := c.checkRights(ctx, endpointRights); err != nil {
		return nil, nil, err
	}
	namedIn = map[string][]string{}
	for _, source := range endpointSources {
		found, err := c.api.CoreV1().ConfigMaps(source.namespace).Get(ctx, source.name, metav1.GetOptions{})
		if isGone(err, source.name) {
			continue
		} else if err != nil {
			return nil, nil, c.problem(ctx, "read the ConfigMap "+source.name, err)
		}
		for _, host := range lists.Distinct(lists.Map(source.servers(found.Data[source.key]), hostOf)...) {
			hosts, namedIn[host] = append(hosts, host), append(namedIn[host], fullName(found))
		}
	}
	return lists.Distinct(hosts...), namedIn, nil
}

// leadsOnlyTo names one of the nodes, if the host leads to nothing but them. known is false for a name that has no address.
func leadsOnlyTo(ctx context.Context, host string, nodes []facts.Member, resolve Resolver) (node string, known bool) {
	nodeAt := func(address string) string {
		return lists.Find(nodes, func(m facts.Member) bool {
			return slices.Contains(lists.Map(m.Addresses, canonical.Host), address)
		}).Name
	}
	if _, err := netip.ParseAddr(host); err == nil || nodeAt(host) != "" {
		return nodeAt(host), true
	}
	for _, address := range lists.Distinct(lists.Map(resolve(ctx, host), hostOf)...) {
		if node = nodeAt(address); node == "" {
			return "", true
		}
	}
	return node, node != ""
}

// registrationNotes is for K3s and RKE2. Their nodes learn every server's address, and keep the list across restarts, so only a new node
// needs the one that it is configured with.
func (c *Client) registrationNotes(ctx context.Context, leaving, servers []facts.Member, resolve Resolver) (notes []string, err error) {
	var hosts []string
	joined := map[string][]string{}
	err = c.eachNode(ctx, func(node *corev1.Node) {
		if host := registrationHost(node, servers[0].Installer); !slices.Contains(names(leaving), node.Name) {
			hosts, joined[host] = append(hosts, host), append(joined[host], node.Name)
		}
	})
	for _, host := range lists.Distinct(hosts...) {
		if node, _ := leadsOnlyTo(ctx, host, servers, resolve); node != "" {
			notes = append(notes, fmt.Sprintf("%s joined through %s, which is node %s. They know the other servers and keep running, but no new node can "+
				"join there: give `server` another address in their configuration", few(joined[host]), host, node))
		}
	}
	return notes, err
}

// registrationHost reads the arguments and variables that the program publishes on its Node.
func registrationHost(node *corev1.Node, program facts.Installer) string {
	var args []string
	var env map[string]string
	// Either may be missing.
	_ = json.Unmarshal([]byte(node.Annotations[string(program)+".io/node-args"]), &args)
	_ = json.Unmarshal([]byte(node.Annotations[string(program)+".io/node-env"]), &env)
	server := env[strings.ToUpper(string(program))+"_URL"]
	for i := 1; i < len(args); i++ {
		if args[i-1] == "--server" || args[i-1] == "-s" {
			server = args[i]
		}
	}
	return hostOf(server)
}
