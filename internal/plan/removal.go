package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Removal is what a run removed. It is a later run's evidence that those things are gone.
type Removal struct {
	Goal Goal `json:"goal"`
	// Rancher, Kubernetes and Endpoint are how the run reached the cluster.
	Rancher    spec.Rancher    `json:"rancher,omitzero"`
	Kubernetes spec.Kubernetes `json:"kubernetes,omitzero"`
	Endpoint   facts.Endpoint  `json:"endpoint,omitzero"`

	Cluster       facts.ClusterID `json:"cluster,omitzero"`
	KubernetesUID string          `json:"kubernetesUID,omitempty"`
	CAs           facts.CAs       `json:"cas,omitempty"`
	// Deleted is set once Rancher has finished deleting the whole cluster.
	Deleted bool `json:"deleted,omitempty"`
	// ClusterDestroyed is set once Terraform has destroyed the cluster's own resource, on a platform where that ends the cluster.
	ClusterDestroyed bool          `json:"clusterDestroyed,omitempty"`
	Nodes            []RemovedNode `json:"nodes,omitempty"`

	// Destroyed are the addresses that it took out of the Terraform state with that Lineage.
	Lineage   string   `json:"lineage,omitempty"`
	Destroyed []string `json:"destroyed,omitempty"`
	// Known are the addresses of the machines and clusters that the state had then, or that the run created.
	Known []string `json:"known,omitempty"`
}

// RemovedNode is one of a Removal's nodes.
type RemovedNode struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	// Gone is set when its host was seen to be clean, or its machine went. Destroyed says that Terraform took it.
	Gone      bool `json:"gone,omitempty"`
	Destroyed bool `json:"destroyed,omitempty"`
}

func (n RemovedNode) node() Node { return Node{Name: n.Name, Access: facts.Access{Address: n.Address}} }

// Removal returns what the plan has removed, given which steps are done on which node.
func (p Plan) Removal(done func(step spec.Step, node string) bool) Removal {
	r := Removal{Goal: p.Goal, Endpoint: p.Endpoint, Cluster: p.Cluster, KubernetesUID: p.KubernetesUID, Lineage: p.Terraform.Lineage}
	if p.Spec.Rancher != nil {
		r.Rancher, r.Deleted = *p.Spec.Rancher, p.Goal.Runbook().DeletesCluster && done(spec.StepDelete, "")
	}
	if p.Spec.Kubernetes != nil {
		r.Kubernetes = *p.Spec.Kubernetes
	}
	r.Destroyed, r.Known = p.Terraform.AddressesWith(facts.ChangeDestroyed), slices.Concat(machinesAndClusters(p.Terraform), p.Terraform.NewMachines)
	if done(spec.StepDestroy, "") || done(spec.StepApply, "") {
		r.Destroyed = p.Destroys()
	}
	own := p.platformCluster()
	r.ClusterDestroyed = own.Platform != facts.Talos && slices.Contains(r.Destroyed, own.Address)
	destroyed := address.NewIndex(r.Destroyed)
	for _, n := range p.Nodes {
		removed := RemovedNode{Name: n.Name, Address: n.Access.Address, Destroyed: len(destroyed.Under(n.Machines...)) > 0}
		removed.Gone = removed.Destroyed || done(spec.StepVerify, n.Name) || r.Deleted && n.Member.Owned || n.Attempts.Terminate && done(spec.StepKarpenter, "")
		r.Nodes, r.CAs = append(r.Nodes, removed), union(r.CAs, n.Scan.Facts.CAs)
	}
	return r
}

// removals returns the earlier runs that were about this very cluster, the latest first.
// A name can be used again, so whatever answers now must not contradict them.
func (f Findings) removals(p Plan) []Removal {
	return lists.Filter(f.Removals.Facts, func(r Removal) bool {
		return !differ(p.Cluster.UID, r.Cluster.UID) && !differ(p.KubernetesUID, r.KubernetesUID) &&
			(f.Expect == "" || f.Expect == r.Cluster.UID || f.Expect == r.KubernetesUID) &&
			!slices.ContainsFunc(p.Nodes, func(n Node) bool { return n.Scan.Facts.CAs.Contradict(r.CAs) })
	})
}

// deletion returns the run that deleted the cluster which the spec names in Rancher.
func (f Findings) deletion(p Plan) (Removal, bool) {
	named := lists.Find(f.removals(p), func(r Removal) bool {
		now := f.Spec.Rancher
		return now != nil && r.Cluster.ID != "" && r.Rancher.URL == now.URL && (r.Rancher.Cluster == now.Cluster || r.Cluster.ID == now.Cluster)
	})
	return named, named.Deleted
}

// tornDown reports whether an earlier run took down every host of the cluster that the kubeconfig leads to.
func (f Findings) tornDown(p Plan) bool {
	return slices.ContainsFunc(f.removals(p), func(r Removal) bool {
		now := f.Kubernetes.Facts
		same := now.Endpoint != facts.Endpoint{} && now.Endpoint == r.Endpoint || now.Absent && *f.Spec.Kubernetes == r.Kubernetes
		return same && r.Goal.Runbook().TakesEveryNode && (r.ClusterDestroyed || len(r.Nodes) > 0 && len(f.hostsLeft(p, r)) == 0)
	})
}

// hostsLeft returns the addresses of that run's hosts that no run has removed, and that this one is not told to go without.
func (f Findings) hostsLeft(p Plan, run Removal) []string {
	gone := map[string]bool{}
	for _, r := range f.removals(p) {
		for _, n := range r.Nodes {
			gone[n.Address] = gone[n.Address] || n.Gone
		}
		// What an older run purged may have joined this cluster since.
		if r.Cluster == run.Cluster && r.KubernetesUID == run.KubernetesUID {
			break
		}
	}
	left := lists.Filter(run.Nodes, func(n RemovedNode) bool {
		return !gone[n.Address] && !f.Skips.onOrDead(spec.StepPurge, n.node())
	})
	return lists.Map(left, func(n RemovedNode) string { return n.Address })
}

// removedNode reports whether an earlier run took the node of that name or address away.
func (f Findings) removedNode(p Plan, name string) bool {
	onlyItsNode := !contactsHosts(f.Spec) && f.Spec.Terraform == nil // there was no host or machine to take
	return slices.ContainsFunc(f.removals(p), func(r Removal) bool {
		return slices.ContainsFunc(r.Nodes, func(removed RemovedNode) bool {
			n := removed.node()
			return n.HasName(name) && (removed.Gone || onlyItsNode || f.Skips.onOrDead(spec.StepPurge, n))
		})
	})
}

// destroyedEarlier returns what earlier runs destroyed in this Terraform state. A run counts only while the
// state has no machine or cluster that is new since, which could be the same thing under another address.
func (f Findings) destroyedEarlier(p Plan) []string {
	var destroyed []string
	for _, r := range f.removals(p) {
		if r.Lineage != "" && r.Lineage == p.Terraform.Lineage && len(lists.Without(machinesAndClusters(p.Terraform), r.Known)) == 0 {
			destroyed = append(destroyed, r.Destroyed...)
		}
	}
	return destroyed
}

func machinesAndClusters(t facts.Terraform) []string {
	return append(t.MachineAddresses(), lists.Map(t.Clusters, func(c facts.ClusterResource) string { return c.Address })...)
}

// explainDestroyedHosts corrects the advice for a host that does not answer because an earlier run destroyed its machine.
func (f Findings) explainDestroyedHosts(p Plan, problems []spec.Problem) {
	destroyed := map[string]bool{}
	for _, r := range f.removals(p) {
		for _, n := range r.Nodes {
			destroyed[n.Address] = destroyed[n.Address] || n.Destroyed
		}
	}
	for _, n := range slices.Concat(p.Nodes, p.Planned) {
		// With a machine in the state again, it is a new host that is down.
		if !destroyed[n.Access.Address] || !n.unreachable() || n.Listed.Address == "" || p.holdsMachineOf(n) {
			continue
		}
		fix := "remove it from " + f.Spec.NodesFrom
		if at := slices.IndexFunc(f.Spec.Nodes, func(entry spec.Node) bool { return entry.Address == n.Listed.Address }); at >= 0 {
			fix = fmt.Sprintf("remove nodes[%d], the entry with `address: %s`, from the spec", at, n.Listed.Address)
		}
		for i, problem := range problems {
			if problem.Node == n.Name && isUnreachable(problem) {
				problems[i].Message, problems[i].Fix = "this host does not answer, since an earlier run of Sundown destroyed its machine", fix
			}
		}
	}
}
