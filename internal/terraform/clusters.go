package terraform

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

const (
	rkeType  = "rke_cluster"
	syncType = "rancher2_cluster_sync"
)

// clusterTypes say where a cluster resource keeps its id in Rancher and its CA.
var clusterTypes = map[string]struct{ rancherID, ca string }{
	"rancher2_cluster":                {rancherID: "id", ca: "ca_cert"},
	"rancher2_cluster_v2":             {rancherID: "cluster_v1_id"},
	"rke_cluster":                     {ca: "ca_crt"},
	"aws_eks_cluster":                 {ca: "certificate_authority.data"},
	"azurerm_kubernetes_cluster":      {ca: "kube_config.cluster_ca_certificate"},
	"digitalocean_kubernetes_cluster": {ca: "kube_config.cluster_ca_certificate"},
	"google_container_cluster":        {ca: "master_auth.cluster_ca_certificate"},
}

func (o *object) isCluster() bool {
	_, ok := clusterTypes[o.kind]
	return ok && o.deposed == ""
}

var inClusterName = regexp.MustCompile(`^(data\.)?(kubernetes|helm|kubectl)_`)

func (o *object) inCluster() bool { return inClusterName.MatchString(o.addr.Resource.Name) }

// inRancher reports whether Rancher removes the object along with a cluster.
func (o *object) inRancher() bool {
	return strings.HasPrefix(o.kind, "rancher2_") && (o.isCluster() || o.attrs.first("cluster_id", "project_id") != "")
}

func clusters(objects []*object) []facts.ClusterResource {
	var list []facts.ClusterResource
	for _, o := range lists.Filter(objects, (*object).isCluster) {
		list = append(list, facts.ClusterResource{Address: o.address, RancherID: o.rancherID()})
	}
	slices.SortFunc(list, func(a, b facts.ClusterResource) int { return strings.Compare(a.Address, b.Address) })
	return list
}

// authority is a cluster's CA in one spelling, or "" if its resource does not tell.
func (o *object) authority() string {
	ca := o.attrs.first(clusterTypes[o.kind].ca)
	if pem, err := base64.StdEncoding.DecodeString(ca); err == nil {
		ca = string(pem)
	}
	return prose.OneLine(ca)
}

// checkOneCluster counts a cluster and its import into Rancher as one, by their CA.
func checkOneCluster(objects []*object) error {
	found, seen := lists.Filter(objects, (*object).isCluster), map[string]bool{}
	for _, o := range found {
		seen[cmp.Or(o.authority(), o.address)] = true
	}
	if len(seen) < 2 {
		return nil
	}
	return problem(spec.CodeTerraformSecondCluster, "replace `all: true` with terraform.targets that name only this cluster's resources",
		"`all: true` would destroy %d clusters: %s", len(seen), few(addresses(found)))
}

func (o *object) rancherID() string {
	if o.kind == syncType {
		return o.attrs.first("cluster_id", "id")
	}
	return o.attrs.first(clusterTypes[o.kind].rancherID)
}

// clusterGroups puts together the resources that stand for one cluster: an
// rke_cluster, its import into Rancher, and what waits for it there.
func (s *state) clusterGroups() [][]*object {
	var groups [][]*object
	at := map[string]int{}
	for _, kind := range []string{rkeType, "rancher2_cluster", "rancher2_cluster_v2", syncType} {
		for _, o := range lists.Filter(s.objects, func(o *object) bool { return o.kind == kind && o.deposed == "" }) {
			marks := lists.Distinct(o.rancherID(), o.authority())
			group := len(groups)
			if i := slices.IndexFunc(marks, func(mark string) bool { _, seen := at[mark]; return seen }); i >= 0 {
				group = at[marks[i]]
			} else {
				groups = append(groups, nil)
			}
			groups[group] = append(groups[group], o)
			for _, mark := range marks {
				at[mark] = group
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
		return none, problem(spec.CodeNoNodes, fix, "Terraform has no cluster %s", resource)
	case len(names) > 1:
		return none, problem(spec.CodeAmbiguous, "name one after the path, as in "+prose.ShellWord("PATH#"+names[0]),
			"Terraform has %d clusters: %s", len(names), few(names))
	}
	return none, nil
}
