package rancher

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// members returns the cluster's nodes and, where provisioning v2 built it, its
// machines: only they show a host that never joined, and who owns each host.
// providers are the API groups, other than Rancher's own, that supply its pools' machines.
func (c *Client) members(ctx context.Context, r records) (members []facts.Member, providers []string, err error) {
	nodes, err := c.nodes(ctx, r.id())
	if err != nil {
		return nil, nil, err
	}
	kind := r.kind()
	for _, n := range nodes {
		member := n.member()
		member.Owned = member.Owned || kind == hosted || kind == builtByClusterAPI
		if kind == rke1 {
			// Any other cluster's nodes only mirror those in Kubernetes.
			member.RancherID, member.RancherUID, member.Installer = n.ID, n.UUID, facts.ByRKE
		}
		members = append(members, member)
	}
	if slices.ContainsFunc(members, facts.Member.IsRKE1Custom) {
		var on bool
		on, err = c.cleanUpIsOn(ctx)
		for i := range members {
			members[i].NoCleanUp = err == nil && !on
		}
	}
	if kind == builtByV2 {
		var machines []machine
		machines, err = c.visibleMachines(ctx, r, len(nodes) > 0)
		members, providers = withMachines(members, machines), lists.Distinct(lists.Map(machines, machine.outsideProvider)...)
	}
	slices.SortStableFunc(members, func(a, b facts.Member) int { return cmp.Compare(a.Name, b.Name) })
	return members, providers, err
}

func (c *Client) nodes(ctx context.Context, id facts.ClusterID) ([]node, error) {
	return list(ctx, c, nodesPath, url.Values{"clusterId": {id.ID}}, func(n node) bool { return n.ClusterID == id.ID })
}

func (c *Client) machines(ctx context.Context, id facts.ClusterID) ([]machine, error) {
	namespace, name, _ := strings.Cut(id.Provisioning, "/")
	return list(ctx, c, pathOf(machinesPath, namespace), nil, func(m machine) bool { return m.Spec.ClusterName == name })
}

// visibleMachines returns the machines of a cluster that provisioning v2 built, and fails if some may be hidden from the token.
func (c *Client) visibleMachines(ctx context.Context, r records, hasNodes bool) ([]machine, error) {
	if r.provisioning == nil {
		if r.removing() {
			return nil, nil
		}
		return nil, denied(fmt.Sprintf("the token in %s cannot see the provisioning record of cluster %q, which says what Rancher will delete", c.tokenSource, r.name()),
			useOwner+"; if Rancher has just started, run the same command again")
	}
	machines, err := c.machines(ctx, r.id())
	// An owner has a right to the type only while there is a machine. Rancher has loaded its types, since it gave the record.
	if noSuchType(err) && (!hasNodes || r.removing()) {
		return nil, nil
	}
	return machines, err
}

func withMachines(members []facts.Member, machines []machine) []facts.Member {
	nodes := members // two machines that never joined may share a host name, so only nodes are matched
	for _, m := range machines {
		member := m.member()
		if i := slices.IndexFunc(nodes, func(n facts.Member) bool { return n.Name == member.Name }); i >= 0 {
			member.Addresses = lists.Distinct(slices.Concat(member.Addresses, nodes[i].Addresses)...)
			member.ProviderID = cmp.Or(member.ProviderID, nodes[i].ProviderID)
			member.Etcd, member.ControlPlane, member.Ready = nodes[i].Etcd, nodes[i].ControlPlane, nodes[i].Ready
			members[i] = member
		} else {
			members = append(members, member)
		}
	}
	return members
}

func (n node) member() facts.Member {
	return facts.Member{
		Name: cmp.Or(n.NodeName, n.Hostname, n.RequestedHostname, n.ID),
		// customConfig.address is the one that the host was registered with.
		Addresses: lists.Distinct(n.CustomConfig.Address, n.ExternalIPAddress, n.IPAddress,
			n.CustomConfig.InternalAddress, cmp.Or(n.Hostname, n.RequestedHostname)),
		ProviderID: n.ProviderID,
		Owned:      n.NodeTemplateID != "",
		Etcd:       n.Etcd, ControlPlane: n.ControlPlane,
		Ready: slices.Contains([]string{"active", "cordoned", "draining", "drained"}, n.State),
	}
}

// isCustom reports whether the host is the user's own, which ran the registration command. Any other came from a pool.
func (m machine) isCustom() bool {
	return m.group() == "rke.cattle.io" && m.Spec.InfrastructureRef.Kind == "CustomMachine"
}

// outsideProvider returns the group of a pool's machine, unless one of Rancher's node drivers made it.
func (m machine) outsideProvider() string {
	if m.isCustom() || m.group() == "rke-machine.cattle.io" {
		return ""
	}
	return m.group()
}

func (m machine) group() string {
	// Cluster API's v1beta1 has apiVersion where v1beta2 has apiGroup.
	group, _, _ := strings.Cut(cmp.Or(m.Spec.InfrastructureRef.APIGroup, m.Spec.InfrastructureRef.APIVersion), "/")
	return group
}

func (m machine) member() facts.Member {
	return facts.Member{
		Name:       cmp.Or(m.Status.NodeRef.Name, cmp.Or(m.addresses("Hostname")...), m.Metadata.Name),
		Addresses:  m.addresses("ExternalIP", "InternalIP", "ExternalDNS", "InternalDNS", "Hostname"),
		ProviderID: m.Spec.ProviderID,
		Owned:      !m.isCustom(),
		RancherID:  m.ID, RancherUID: m.Metadata.UID,
	}
}

// addresses returns those of the given types, in that order.
func (m machine) addresses(types ...string) []string {
	var addresses []string
	for _, wanted := range types {
		for _, a := range m.Status.Addresses {
			if a.Type == wanted {
				addresses = append(addresses, a.Address)
			}
		}
	}
	return lists.Distinct(addresses...)
}
