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
func (c *Client) members(ctx context.Context, r records) ([]facts.Member, error) {
	nodes, err := c.nodes(ctx, r.id())
	if err != nil {
		return nil, err
	}
	kind := r.kind()
	var members []facts.Member
	for _, n := range nodes {
		member := n.member()
		member.Owned = member.Owned || kind == hosted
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
		members, err = c.withMachines(ctx, r, members)
	}
	slices.SortStableFunc(members, func(a, b facts.Member) int { return cmp.Compare(a.Name, b.Name) })
	return members, err
}

func (c *Client) nodes(ctx context.Context, id facts.ClusterID) ([]node, error) {
	return list(ctx, c, nodesPath, url.Values{"clusterId": {id.ID}}, func(n node) bool { return n.ClusterID == id.ID })
}

func (c *Client) machines(ctx context.Context, id facts.ClusterID) ([]machine, error) {
	namespace, name, _ := strings.Cut(id.Provisioning, "/")
	return list(ctx, c, pathOf(machinesPath, namespace), nil, func(m machine) bool { return m.Spec.ClusterName == name })
}

func (c *Client) withMachines(ctx context.Context, r records, members []facts.Member) ([]facts.Member, error) {
	if r.provisioning == nil {
		if r.removing() {
			return members, nil
		}
		return members, denied(fmt.Sprintf("the token in %s cannot see the provisioning record of cluster %q, which says what Rancher will delete", c.tokenSource, r.name()),
			useOwner+"; if Rancher has just started, run the same command again")
	}
	machines, err := c.machines(ctx, r.id())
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
	return members, err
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

func (m machine) member() facts.Member {
	// Cluster API's v1beta1 has apiVersion where v1beta2 has apiGroup.
	group, _, _ := strings.Cut(cmp.Or(m.Spec.InfrastructureRef.APIGroup, m.Spec.InfrastructureRef.APIVersion), "/")
	return facts.Member{
		Name:       cmp.Or(m.Status.NodeRef.Name, cmp.Or(m.addresses("Hostname")...), m.Metadata.Name),
		Addresses:  m.addresses("ExternalIP", "InternalIP", "ExternalDNS", "InternalDNS", "Hostname"),
		ProviderID: m.Spec.ProviderID,
		Owned:      group == "rke-machine.cattle.io",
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
