package state

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// poolTypes say where a platform's node group has its name, and its cluster's name or id. No Node shows its Fargate profile.
var poolTypes = map[string]struct {
	platform      facts.Platform
	name, cluster string
}{
	"aws_eks_node_group":                   {facts.EKS, "node_group_name", "cluster_name"},
	"aws_eks_fargate_profile":              {facts.EKS, "", "cluster_name"},
	"google_container_node_pool":           {facts.GKE, "name", "cluster"},
	"azurerm_kubernetes_cluster_node_pool": {facts.AKS, "name", "kubernetes_cluster_id"},
}

// instanceGroupTypes make machines for any purpose. The Cluster Autoscaler resizes them.
var instanceGroupTypes = strings.Fields(`
	aws_autoscaling_group google_compute_instance_group_manager google_compute_region_instance_group_manager
	azurerm_linux_virtual_machine_scale_set azurerm_orchestrated_virtual_machine_scale_set azurerm_windows_virtual_machine_scale_set`)

// talosNodeTypes configure the one host in their attribute node.
var talosNodeTypes = []string{"talos_machine_configuration_apply", "talos_machine"}

const talosKubeconfigType = "talos_cluster_kubeconfig"

// clusterPartTypes are, with the poolTypes, what is of no use without its cluster.
var clusterPartTypes = slices.Concat(talosNodeTypes, []string{talosKubeconfigType}, strings.Fields(`
	aws_eks_access_entry aws_eks_access_policy_association aws_eks_addon aws_eks_identity_provider_config aws_eks_pod_identity_association
	azurerm_kubernetes_cluster_extension talos_cluster talos_machine_bootstrap`))

func (o *Instance) isClusterPart() bool {
	_, pool := poolTypes[o.Type]
	return pool || slices.Contains(clusterPartTypes, o.Type)
}

func (o *Instance) platform() facts.Platform { return facts.ClusterTypes[o.Type].Platform }

// describePlatform adds what tells a cluster without SSH from another, since no host will.
func (o *Instance) describePlatform(c *facts.ClusterResource) {
	if c.Platform = o.platform(); c.Platform == "" {
		return
	}
	ca := o.Attributes.First(facts.ClusterTypes[o.Type].CA)
	if pem, err := base64.StdEncoding.DecodeString(ca); err == nil {
		ca = string(pem)
	}
	c.CAs, c.Protected = facts.ParseCAs([]byte(ca)), o.Attributes["deletion_protection"] == true
	for _, server := range o.Attributes.all(strings.Fields(facts.ClusterTypes[o.Type].Server)...) {
		if u, err := url.Parse(server); err == nil && u.Host != "" {
			server = u.Hostname()
		}
		c.Servers = append(c.Servers, server)
	}
}

// NodeGroups lists the node groups and the plain groups of instances.
func NodeGroups(instances []*Instance) []facts.NodeGroup {
	var groups []facts.NodeGroup
	for _, o := range lists.Filter(instances, func(o *Instance) bool { return o.Deposed == "" }) {
		if t, ok := poolTypes[o.Type]; ok {
			groups = append(groups, facts.NodeGroup{Address: o.Address, Pool: facts.Pool{Platform: t.platform, Name: o.Attributes.First(t.name)}, Cluster: o.clusterOfPool(instances)})
		} else if slices.Contains(instanceGroupTypes, o.Type) {
			groups = append(groups, facts.NodeGroup{Address: o.Address})
		}
	}
	slices.SortFunc(groups, func(a, b facts.NodeGroup) int { return strings.Compare(a.Address, b.Address) })
	return groups
}

// clusterOfPool returns "" unless one cluster is meant. Clusters in two regions may share a name.
func (o *Instance) clusterOfPool(instances []*Instance) string {
	t := poolTypes[o.Type]
	named := lists.Filter(instances, func(c *Instance) bool {
		return c.platform() == t.platform && c.IsCluster() &&
			slices.ContainsFunc(c.Attributes.all("id", "name"), func(name string) bool { return strings.EqualFold(name, o.Attributes.First(t.cluster)) })
	})
	if len(named) > 1 {
		named = lists.Filter(named, func(c *Instance) bool {
			return c.Attributes.First("region", "location") == o.Attributes.First("region", "location")
		})
	}
	if len(named) != 1 {
		return ""
	}
	return named[0].Address
}

// TalosResets lists the resources that reset a node when they are destroyed. By default they do nothing then.
func TalosResets(instances []*Instance) []facts.TalosReset {
	var resets []facts.TalosReset
	for _, o := range instances {
		if onDestroy, _ := o.Attributes["on_destroy"].(map[string]any); slices.Contains(talosNodeTypes, o.Type) && onDestroy["reset"] == true {
			resets = append(resets, facts.TalosReset{Address: o.Address, Node: o.Attributes.First("node")})
		}
	}
	return resets
}

// platformClusters returns each cluster without SSH as a group of its own.
func (s *State) platformClusters() [][]*Instance {
	clusters := lists.Filter(s.Instances, func(o *Instance) bool { return o.IsCluster() && o.platform() != "" })
	return lists.Map(clusters, func(o *Instance) []*Instance { return []*Instance{o} })
}

// addPlatform reads a cluster without SSH. Its parts are the cluster's own from here on.
func (v *Cluster) addPlatform(cluster *Instance) {
	v.Platform, v.Name = cluster.platform(), cluster.Attributes.First("name")
	v.Location, v.Project = cluster.Attributes.First("region", "location"), cluster.Attributes.First("project")
	if arn := strings.Split(cluster.Attributes.First("arn"), ":"); len(arn) > 3 {
		v.Location = arn[3]
	}
	v.Kubeconfig = cluster.Attributes.First(strings.Fields(facts.ClusterTypes[cluster.Type].Kubeconfig)...)
	for _, o := range slices.Concat(v.state.Instances, v.state.DataSources) {
		if !v.hasPart(cluster, o) {
			continue
		}
		if v.state.ByKey[o.Key] == o {
			v.own = append(v.own, o)
		}
		if o.Type == talosKubeconfigType {
			v.Name, v.Kubeconfig = cmp.Or(v.Name, o.id()), cmp.Or(v.Kubeconfig, o.Attributes.First("kubeconfig_raw"))
		} else if node := o.Attributes.First("node"); slices.Contains(talosNodeTypes, o.Type) &&
			!slices.ContainsFunc(v.Members, func(m facts.Member) bool { return m.Addresses[0] == node }) {
			v.Members = append(v.Members, facts.Member{Addresses: []string{node}})
		}
	}
}

func (v *Cluster) hasPart(cluster, o *Instance) bool {
	if _, pool := poolTypes[o.Type]; pool {
		return o.clusterOfPool(v.state.Instances) == cluster.Address
	}
	ownGroup := slices.Contains(instanceGroupTypes, o.Type) && slices.Contains(o.Attributes.all("tag.key"), "kubernetes.io/cluster/"+v.Name)
	return (o.isClusterPart() || ownGroup) && o.dependsOn(cluster) && !v.ofOtherCluster[o]
}

// HasTalos reports whether the state configures Talos nodes, which it may do with secrets that it does not hold.
func (v Cluster) HasTalos() bool {
	return slices.ContainsFunc(v.state.Instances, func(o *Instance) bool { return slices.Contains(talosNodeTypes, o.Type) })
}
