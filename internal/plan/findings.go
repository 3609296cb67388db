// Package plan decides. Given the facts that preflight gathered, it says what
// would be removed or why nothing may be, and whether an approval covers it.
// It does no I/O, so workflows can call it.
package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Findings is what was asked for and all that preflight found. A system that the
// spec does not name has a zero Finding.
type Findings struct {
	Goal Goal
	// Named are the nodes to remove, as they were typed.
	Named  []string
	Spec   spec.Spec
	Skips  Skips
	Live   bool
	Expect string
	// MissingOK and Lose are as in the request.
	MissingOK bool
	Lose      []string
	// Format1 is set while a preflight of v0.1.0 is replayed.
	Format1 bool
	// BeforeApply is set for a preflight before an apply, when the cluster may not exist yet.
	BeforeApply bool

	Source     facts.Finding[facts.Source]
	Rancher    facts.Finding[facts.Rancher]
	Kubernetes facts.Finding[facts.Kubernetes]
	Terraform  facts.Finding[facts.Terraform]
	Leaving    facts.Finding[facts.Leaving]
	// RescueDir is zero unless the spec has rescue.
	RescueDir facts.Finding[facts.RescueDir]
	// Removals are those of the earlier runs of this name, the latest first. They are read only for a plan that is Unproven.
	Removals facts.Finding[[]Removal]
	// Nodes, Peers and Planned are as in a Plan.
	Nodes, Peers, Planned []Node

	// These are all the nodes that ChooseLeavingNodes chose from, those that it left, and what it found wrong.
	allNodes, staying []Node
	choiceProblems    []spec.Problem
	// hostedBy is the installer whose control plane only the hosts show, if any.
	hostedBy facts.Installer
	// presumed has, by name, what the nodes were that are taken for etcd's members until etcd has been asked.
	presumed map[string]facts.Member
	// onlyChecks is set for a check before an apply, which takes nothing down.
	onlyChecks bool
}

// Draft is the plan as far as the facts go, before anything is decided.
func (f Findings) Draft() Plan {
	cas := f.clusterCAs()
	usable := func(n Node) bool {
		// A host with only Kubespray's etcd has no CA of Kubernetes. Its data shows whose it is, each time that it is asked.
		return !n.scanFailed() && (f.sameCA(n.Scan.Facts.CAs, cas) || n.role().Installer == facts.ByKubespray)
	}
	return Plan{
		Goal:          f.Goal,
		Spec:          f.Spec,
		Skips:         f.Skips,
		Source:        f.Source.Facts,
		Cluster:       f.Rancher.Facts.Cluster,
		Removing:      f.Rancher.Facts.Removing,
		KubernetesUID: f.Kubernetes.Facts.UID,
		Endpoint:      f.Kubernetes.Facts.Endpoint,
		CAs:           cas,
		Nodes:         f.Nodes,
		Peers:         lists.Filter(f.Peers, usable),
		Planned:       f.Planned,
		Pods:          f.Kubernetes.Facts.Pods,
		Outside:       f.Kubernetes.Facts.Outside,
		Terraform:     f.Terraform.Facts,
	}.WithCache()
}

func (f Findings) clusterCAs() facts.CAs {
	return slices.Concat(f.Rancher.Facts.CAs, f.Kubernetes.Facts.CAs)
}

// AsksKubernetes reports whether there is a route to the API server. Rancher's
// proxy is no route once the cluster is being removed.
func (f Findings) AsksKubernetes() bool {
	return f.Spec.Kubernetes != nil || f.Rancher.Facts.Found() && !f.Rancher.Facts.Removing
}

// TriesTerraform reports whether preflight makes a trial destroy plan. A check before an apply needs no targets.
func (f Findings) TriesTerraform() bool {
	t := f.Spec.Terraform
	return t != nil && !f.Skips.Step(spec.StepDestroy) && (!f.BeforeApply || t.All || len(t.Targets) > 0)
}
