package terraform

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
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

func clusters(objects []*object) []plan.ClusterResource {
	var list []plan.ClusterResource
	for _, o := range filter(objects, (*object).isCluster) {
		list = append(list, plan.ClusterResource{Address: o.address, RancherID: o.attrs.first(clusterTypes[o.kind].rancherID)})
	}
	slices.SortFunc(list, func(a, b plan.ClusterResource) int { return strings.Compare(a.Address, b.Address) })
	return list
}

// authority is a cluster's CA in one spelling, or "" if its resource does not tell.
func (o *object) authority() string {
	ca := o.attrs.first(clusterTypes[o.kind].ca)
	if pem, err := base64.StdEncoding.DecodeString(ca); err == nil {
		ca = string(pem)
	}
	return oneLine(ca)
}

// checkOneCluster counts a cluster and its import into Rancher as one, by their CA.
func checkOneCluster(objects []*object) error {
	found, seen := filter(objects, (*object).isCluster), map[string]bool{}
	for _, o := range found {
		seen[cmp.Or(o.authority(), o.address)] = true
	}
	if len(seen) < 2 {
		return nil
	}
	return problem(spec.CodeTerraformSecondCluster, "Replace `all: true` with terraform.targets that name only this cluster's resources.",
		"`all: true` would destroy %d clusters: %s", len(seen), few(addresses(found)))
}
