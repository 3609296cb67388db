package plan

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// A cluster of EKS, GKE, AKS or Talos has no host to show whose it is, and Terraform may know its machines only
// by their groups. So the kubeconfig is tied to the state by the cluster's own resource.

// platformCluster returns the resource that is the cluster behind the kubeconfig, or else the zero value.
func (p Plan) platformCluster() facts.ClusterResource {
	host, _, _ := strings.Cut(p.Endpoint.Server, "/")
	host = (&url.URL{Host: host}).Hostname()
	return lists.Find(p.Terraform.Clusters, func(c facts.ClusterResource) bool {
		return c.CAs.Match(p.CAs) || c.CAs.Match(strings.Fields(p.Endpoint.CA)) ||
			slices.ContainsFunc(c.Servers, func(server string) bool { return strings.EqualFold(server, host) })
	})
}

// checkPlatform refuses a teardown that would drain one cluster and destroy another, or that the cloud would stop at the last step.
func (p Plan) checkPlatform() (problems []spec.Problem) {
	own, destroyed := p.platformCluster(), memberOf(p.Destroys())
	for _, c := range lists.Filter(p.Terraform.Clusters, func(c facts.ClusterResource) bool { return c.Platform != "" }) {
		groups := lists.Map(lists.Filter(p.Terraform.NodeGroups, func(g facts.NodeGroup) bool { return g.Cluster == c.Address }),
			func(g facts.NodeGroup) string { return g.Address })
		kept := lists.Filter(groups, memberOf(p.Terraform.Kept))
		switch {
		case p.KubernetesUID != "" && c.Address != own.Address && len(c.CAs)+len(c.Servers) > 0 && slices.ContainsFunc(append(groups, c.Address), destroyed):
			problems = append(problems, spec.Problem{Code: spec.CodeMixedClusters,
				Message: fmt.Sprintf("Terraform would destroy %s or its nodes, and that is not the cluster at %s: they share neither a CA nor an address", c.Address, p.Endpoint.Server),
				Fix:     "check kubernetes.kubeconfig, kubernetes.context, terraform.dir, terraform.workspace and the targets"})
		case !destroyed(c.Address):
		case c.Protected:
			problems = append(problems, spec.Problem{Code: spec.CodeProtected,
				Message: c.Address + " has deletion_protection, so Terraform could not destroy it",
				Fix:     "if this is the cluster that you mean, set `deletion_protection = false` on it, and apply that first"})
		case len(kept) > 0:
			problems = append(problems, spec.Problem{Code: spec.CodeTerraformTargets,
				Message: fmt.Sprintf("%s is to be destroyed, and these are to be kept, which cannot outlive it: %s", c.Address, few(kept)),
				Fix:     "add them to terraform.targets, and take them out of terraform.keep"})
		case c.Address == own.Address:
			problems = append(problems, p.checkForeignNodeGroups(c)...)
		}
	}
	return problems
}

func (p Plan) checkForeignNodeGroups(c facts.ClusterResource) []spec.Problem {
	foreign := lists.Filter(p.Nodes, func(n Node) bool { return isEKSNodeGroup(n.Member.Pool) && len(n.Machines) == 0 })
	if len(foreign) == 0 {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeTerraformTargets,
		Message: fmt.Sprintf("EKS will not delete %s while it has node groups, and the state does not have these: %s",
			c.Address, few(lists.Distinct(lists.Map(foreign, func(n Node) string { return n.Member.Pool.Name })...))),
		Fix: "delete them with the tool that made them, or import them into this state"}}
}
