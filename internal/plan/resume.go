package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Targets are what a spec that resumes a run leads to now. What could not be found out is zero.
type Targets struct {
	RancherUID    string
	KubernetesUID string
	Endpoint      facts.Endpoint
	// Lineage and Workspace are looked up only for another folder or workspace than the run's.
	Lineage, Workspace string
}

// SameRancher reports whether s names the cluster in Rancher as the plan's spec does.
func (p Plan) SameRancher(s spec.Spec) bool {
	was, now := p.Spec.Rancher, s.Rancher
	return was != nil && now != nil && was.URL == now.URL && was.Cluster == now.Cluster
}

// SameKubeconfig reports whether s names the same kubeconfig and context as the plan's spec.
func (p Plan) SameKubeconfig(s spec.Spec) bool {
	was, now := p.Spec.Kubernetes, s.Kubernetes
	return was != nil && now != nil && *was == *now
}

// SameFolder reports whether s names the same Terraform folder and workspace as the plan's spec.
func (p Plan) SameFolder(s spec.Spec) bool {
	was, now := p.Spec.Terraform, s.Terraform
	return was != nil && now != nil && was.Dir == now.Dir && was.Workspace == now.Workspace
}

// Replaced reports whether a newer cluster has taken the very place of the plan's:
// its name on the same Rancher, or the address of its API server.
func (p Plan) Replaced(s spec.Spec, now Targets) bool {
	if p.Cluster.UID != "" {
		return p.SameRancher(s) && differ(now.RancherUID, p.Cluster.UID)
	}
	return p.SameKubeconfig(s) && differ(now.KubernetesUID, p.KubernetesUID) && now.Endpoint.Server == p.Endpoint.Server
}

// differ reports whether two identities are both known, and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// CheckSameCluster refuses a spec that has the run's name and means another cluster.
// Only what a plan has can be compared here; Amend refuses what an approved one lacks.
func (p Plan) CheckSameCluster(s spec.Spec, now Targets, approved bool) error {
	was := p.Spec
	var difference string
	switch {
	case was.Rancher != nil && s.Rancher != nil && !p.SameRancher(s):
		difference = fmt.Sprintf("it is for %s in Rancher at %s", was.Rancher.Cluster, was.Rancher.URL)
	case s.Kubernetes != nil && (approved || p.KubernetesUID != "") && !p.sameKubernetes(s, now):
		difference = "nothing shows that this kubeconfig leads to the run's cluster"
	case was.Terraform != nil && s.Terraform != nil && !p.SameFolder(s) && !p.sameState(now):
		difference = fmt.Sprintf("it is for the Terraform state of %s, workspace %s", was.Terraform.Dir, p.Terraform.Workspace)
	case !p.sharesATarget(s):
		difference = "it has none of this spec's targets"
	default:
		return nil
	}
	return spec.Problem{Code: spec.CodeRunInProgress,
		Message: fmt.Sprintf("another cluster called %s has an unfinished run: %s", was.Name, difference),
		Fix:     fmt.Sprintf("give this cluster another name, or finish that run with its own spec; `sundown status %s` shows it", was.Name)}
}

func (p Plan) sameKubernetes(s spec.Spec, now Targets) bool {
	switch {
	case now.KubernetesUID != "" && p.KubernetesUID != "":
		return now.KubernetesUID == p.KubernetesUID
	case now.Endpoint != facts.Endpoint{} && p.Endpoint != facts.Endpoint{}:
		return now.Endpoint == p.Endpoint
	}
	// The teardown itself may have removed the kubeconfig.
	return p.SameKubeconfig(s)
}

func (p Plan) sameState(now Targets) bool {
	return now.Lineage != "" && now.Lineage == p.Terraform.Lineage && now.Workspace == p.Terraform.Workspace
}

func (p Plan) sharesATarget(s spec.Spec) bool {
	was := p.Spec
	known := newIndex(p.Nodes, func(n Node) []string { return []string{n.Access.Address} })
	return was.Rancher != nil && s.Rancher != nil || was.Terraform != nil && s.Terraform != nil ||
		s.Kubernetes != nil && (was.Kubernetes != nil || p.KubernetesUID != "") || s.NodesFrom != "" && s.NodesFrom == was.NodesFrom ||
		slices.ContainsFunc(s.Nodes, func(n spec.Node) bool { return len(known.find([]string{n.Address})) > 0 })
}
