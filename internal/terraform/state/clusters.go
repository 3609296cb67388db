package state

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const (
	// RKEType is the resource type of the RKE provider's cluster.
	RKEType  = "rke_cluster"
	syncType = "rancher2_cluster_sync"
)

// IsCluster reports whether o is a Kubernetes cluster.
func (o *Instance) IsCluster() bool {
	_, ok := facts.ClusterTypes[o.Type]
	return ok && o.Deposed == ""
}

// InClusterName matches the resources that live inside a cluster. Tests replace it.
var InClusterName = regexp.MustCompile(`^(data\.)?(kubernetes|helm|kubectl)_`)

// InCluster reports whether o lives inside a Kubernetes cluster.
func (o *Instance) InCluster() bool { return InClusterName.MatchString(o.Addr.Resource.Name) }

// InRancher reports whether Rancher removes the instance along with a cluster.
func (o *Instance) InRancher() bool {
	return strings.HasPrefix(o.Type, "rancher2_") && (o.IsCluster() || o.Attributes.First("cluster_id", "project_id") != "")
}

// Clusters lists the clusters among the instances, sorted by address.
func Clusters(instances []*Instance) []facts.ClusterResource {
	var list []facts.ClusterResource
	for _, o := range lists.Filter(instances, (*Instance).IsCluster) {
		c := facts.ClusterResource{Address: o.Address, RancherID: o.rancherID()}
		o.describePlatform(&c)
		list = append(list, c)
	}
	slices.SortFunc(list, func(a, b facts.ClusterResource) int { return strings.Compare(a.Address, b.Address) })
	return list
}

// clusterCA returns a cluster's CA in a normal form, or "" if its resource has none.
func (o *Instance) clusterCA() string {
	ca := o.Attributes.First(facts.ClusterTypes[o.Type].CA)
	if pem, err := base64.StdEncoding.DecodeString(ca); err == nil {
		ca = string(pem)
	}
	return prose.OneLine(ca)
}

// CheckOneCluster refuses more than one cluster. A cluster and its import into Rancher have the same CA, and count as one.
func CheckOneCluster(instances []*Instance) error {
	found, seen := lists.Filter(instances, (*Instance).IsCluster), map[string]bool{}
	for _, o := range found {
		seen[cmp.Or(o.clusterCA(), o.Address)] = true
	}
	if len(seen) < 2 {
		return nil
	}
	return fault.New(spec.CodeTerraformSecondCluster, "replace `all: true` with terraform.targets that name only this cluster's resources",
		"`all: true` would destroy %d clusters: %s", len(seen), few(Addresses(found)))
}

func (o *Instance) rancherID() string {
	if o.Type == syncType {
		return o.Attributes.First("cluster_id", "id")
	}
	return o.Attributes.First(facts.ClusterTypes[o.Type].RancherID)
}

// clusterGroups groups the resources that stand for one cluster: an rke_cluster, its import into Rancher, and its sync.
func (s *State) clusterGroups() [][]*Instance {
	var groups [][]*Instance
	at := map[string]int{}
	for _, kind := range []string{RKEType, "rancher2_cluster", "rancher2_cluster_v2", syncType} {
		for _, o := range lists.Filter(s.Instances, func(o *Instance) bool { return o.Type == kind && o.Deposed == "" }) {
			ids := lists.Distinct(o.rancherID(), o.clusterCA())
			group := len(groups)
			if i := slices.IndexFunc(ids, func(id string) bool { _, seen := at[id]; return seen }); i >= 0 {
				group = at[ids[i]]
			} else {
				groups = append(groups, nil)
			}
			groups[group] = append(groups[group], o)
			for _, id := range ids {
				at[id] = group
			}
		}
	}
	return groups
}

// chooseCluster returns the cluster that has resource among its addresses or, with no resource, the only one if any.
func chooseCluster[T any](clusters []T, resource string, addressesOf func(T) []string) (none T, err error) {
	var names []string
	for _, cluster := range clusters {
		own := addressesOf(cluster)
		if resource == "" && len(clusters) == 1 || slices.Contains(own, resource) {
			return cluster, nil
		}
		names = append(names, own[0])
	}
	switch {
	case resource != "":
		fix := "check the address after the #"
		if len(names) > 0 {
			fix += "; there is " + few(names)
		}
		return none, fault.New(spec.CodeNoNodes, fix, "Terraform has no cluster %s", resource)
	case len(names) > 1:
		return none, fault.New(spec.CodeAmbiguous, "name one after the path, as in "+prose.ShellWord("PATH#"+names[0]),
			"Terraform has %d clusters: %s", len(names), few(names))
	}
	return none, nil
}

// PlannedRKEs returns the address of each rke_cluster that a plan makes or keeps.
func PlannedRKEs(saved *tfjson.Plan) []string {
	return lists.Map(plannedRKEs(saved), func(b Block) string { return b.Address })
}

// PlannedRKE returns the rke_cluster that a plan makes or keeps, or the zero
// Block. Where there are several, resource must name one.
func PlannedRKE(saved *tfjson.Plan, resource string) (Block, error) {
	return chooseCluster(plannedRKEs(saved), resource, func(b Block) []string { return []string{b.Address} })
}

func plannedRKEs(saved *tfjson.Plan) []Block {
	var found []Block
	for _, rc := range saved.ResourceChanges {
		if rc.Type == RKEType && rc.Mode == tfjson.ManagedResourceMode && rc.Change != nil && rc.Change.After != nil {
			b := Block{Address: rc.Address}
			b.values, _ = rc.Change.After.(map[string]any)
			b.unknown, _ = rc.Change.AfterUnknown.(map[string]any)
			found = append(found, b)
		}
	}
	return found
}
