package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// VolumeGuard says which local volumes a leaving node may take along. The zero value allows none.
type VolumeGuard struct {
	Lose []string `json:"lose,omitempty"`
	// MachineStays says that the files outlast the run, and NodeStays that the node does too.
	MachineStays bool `json:"machineStays,omitempty"`
	NodeStays    bool `json:"nodeStays,omitempty"`
}

// VolumeGuard returns the guard for one of the plan's nodes.
func (p Plan) VolumeGuard(n Node, lose []string) VolumeGuard {
	return p.volumeGuard(n, p.machineFates(false)(n), lose)
}

func (p Plan) volumeGuard(n Node, machine machineFate, lose []string) VolumeGuard {
	stays := !machine.goes
	return VolumeGuard{Lose: lose, MachineStays: stays, NodeStays: stays && !p.leaves(n)}
}

// Check refuses the node's volumes that are named neither themselves nor by their claim.
func (g VolumeGuard) Check(node string, volumes []facts.LocalVolume) []spec.Problem {
	unnamed := lists.Filter(volumes, func(v facts.LocalVolume) bool {
		return !slices.Contains(g.Lose, v.Name) && !slices.Contains(g.Lose, v.Claim)
	})
	if len(unnamed) == 0 || g.NodeStays {
		return nil
	}
	end := "the data would be destroyed with the machine"
	if g.MachineStays {
		end = "the files would stay on the host, where no pod could reach them"
	}
	names := lists.Map(unnamed, func(v facts.LocalVolume) string { return fmt.Sprintf("%s (claim %s)", v.Name, v.Claim) })
	return []spec.Problem{{Node: node, Code: spec.CodeDataLoss,
		Message: fmt.Sprintf("this node holds %s, and %s: %s", prose.Count(len(unnamed), "bound local volume"), end, few(names)),
		Fix: "copy the data to a volume on a node that stays, and delete the old claim; " +
			toLose(lists.Map(unnamed, func(v facts.LocalVolume) string { return v.Claim }))}}
}

// CheckVolumes is Check for each of the plan's nodes that holds some of the volumes.
func (p Plan) CheckVolumes(volumes []facts.LocalVolume, lose []string) (problems []spec.Problem) {
	machineOf := p.machineFates(false)
	for _, n := range p.Nodes {
		if held := lists.Filter(volumes, func(v facts.LocalVolume) bool { return slices.Contains(v.Nodes, n.KubernetesName()) }); len(held) > 0 {
			problems = append(problems, p.volumeGuard(n, machineOf(n), lose).Check(n.Name, held)...)
		}
	}
	return problems
}

// CheckBystanders refuses what Rancher's clean-up would delete on a host that stays, unless lose names it.
func CheckBystanders(node string, bystanders facts.Items, lose []string) []spec.Problem {
	unnamed := lists.Filter(bystanders.Sample, func(it spec.Item) bool { return !slices.Contains(lose, it.Name) })
	total := len(unnamed) + bystanders.Total - len(bystanders.Sample)
	if total == 0 {
		return nil
	}
	return []spec.Problem{{Node: node, Code: spec.CodeDataLoss,
		Message: "this host stays, and Rancher's node clean-up would delete what is not the cluster's: " +
			prose.FewOf(lists.Map(unnamed, func(it spec.Item) string { return string(it.Kind) + " " + it.Name }), total, 10),
		Fix: "turn off Rancher's feature flag rke1-custom-node-cleanup, or copy the data off the host and remove it there; " +
			toLose(lists.Map(unnamed, itemName))}}
}

func itemName(it spec.Item) string { return it.Name }

func toLose(names []string) string {
	flags := lists.Map(names[:min(len(names), 3)], func(name string) string { return "--lose " + prose.ShellWord(name) })
	if len(names) != len(flags) || len(names) == 0 {
		flags = append(flags, "--lose NAME for each of the rest")
	}
	return "if it may be lost, add " + strings.Join(flags, " ")
}

// ExposedToCleanUp returns those of the nodes whose hosts stay and would be cleaned up, if Rancher's feature flag is on.
func (p Plan) ExposedToCleanUp(nodes []Node) []Node {
	nodes = lists.Filter(nodes, func(n Node) bool { return n.Member.IsRKE1Custom() && n.Scanned() && !p.Skips.Dead(n) })
	if len(nodes) == 0 {
		return nil
	}
	machineOf := p.machineFates(false)
	return lists.Filter(nodes, func(n Node) bool { return !machineOf(n).surelyGoes() })
}

// checkLosses refuses a loss that hits something that stays, unless the request names it.
func (f Findings) checkLosses(p *Plan) []spec.Problem {
	defer p.trimBystanders(f.Lose)
	if f.Goal.Runbook().NodesLeave {
		p.Outside.Local = f.Leaving.Facts.Volumes
	}
	// Without Terraform's plan it is not known which machines stay. If Rancher is already removing the cluster, a refusal saves nothing.
	if f.BeforeApply || len(p.Steps) == 0 || len(f.Terraform.Problems) > 0 || p.Removing {
		return nil
	}
	var problems []spec.Problem
	if f.Goal.Runbook().NodesLeave {
		problems = p.CheckVolumes(p.Outside.Local, f.Lose)
	}
	for _, n := range p.ExposedToCleanUp(p.Nodes) {
		if p.cleanedUp(n, false) {
			problems = append(problems, CheckBystanders(n.Name, n.Scan.Facts.Bystanders(), f.Lose)...)
		}
	}
	return slices.Concat(f.checkLoseNames(*p), problems)
}

// trimBystanders shortens the lists of what is not the cluster's, which only the check of --lose needs in full.
func (p *Plan) trimBystanders(lose []string) {
	const inPlan = 2000
	for _, nodes := range []*[]Node{&p.Nodes, &p.Peers, &p.Planned} {
		share := inPlan / max(len(*nodes), 1)
		*nodes = lists.Map(*nodes, func(n Node) Node {
			if data := n.Scan.Facts.SortedData(); len(data.Bystanders.Sample) > share {
				all := data.Bystanders.Sample
				data.Bystanders.Sample = slices.Concat(all[:share], lists.Filter(all[share:], func(it spec.Item) bool { return slices.Contains(lose, it.Name) }))
				n.Scan.Facts.Data = &data
			}
			return n
		})
	}
}

// checkLoseNames finds typos. Once the nodes have left their cluster, the names may have gone with them.
func (f Findings) checkLoseNames(p Plan) []spec.Problem {
	members := slices.ContainsFunc(p.Nodes, Node.isMember)
	incomplete := len(scanProblems(p.Nodes))+len(f.Leaving.Problems)+len(f.Kubernetes.Problems) > 0
	if len(f.Lose) == 0 || !members || incomplete || f.MissingOK {
		return nil
	}
	var known []string
	for _, v := range p.Outside.Local {
		known = append(known, v.Name, v.Claim)
	}
	for _, n := range p.Nodes {
		data := n.Scan.Facts.SortedData()
		known = append(known, lists.Map(slices.Concat(data.Bystanders.Sample, data.All.Sample), itemName)...)
	}
	known = lists.Distinct(known...)
	return lists.Map(lists.Without(f.Lose, known), func(name string) spec.Problem {
		fix := "leave it out"
		if len(known) > 0 {
			fix = "correct it or leave it out; the nearest name is " + prose.Nearest(name, known)
		}
		return spec.Problem{Code: spec.CodeNotFound, Fix: fix,
			Message: fmt.Sprintf("--lose %s matches no volume, claim, container or folder on %s", prose.ShellWord(name), few(NodeNames(p.Nodes)))}
	})
}

// RecordLosses adds to the plan what a step was allowed to lose, of which preflight may not have known.
func (p *Plan) RecordLosses(found facts.Losses) {
	for _, v := range found.Volumes {
		if !slices.ContainsFunc(p.Outside.Local, func(known facts.LocalVolume) bool { return known.Name == v.Name }) {
			p.Outside.Local = append(p.Outside.Local, v)
		}
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		if pruned := found.Pruned[n.Name]; len(pruned) > 0 {
			data := n.Scan.Facts.SortedData()
			late := lists.Filter(pruned, func(it spec.Item) bool { return !data.Pruned.Has(it) && !data.Bystanders.Has(it) })
			data.Pruned.Items = facts.Items{Total: data.Pruned.Total + len(late), Sample: slices.Concat(late, data.Pruned.Sample)}
			data.Unpruned = data.Unpruned.Without(facts.Items{Sample: pruned})
			n.Scan.Facts.Data, n.Member.NoCleanUp = &data, false
		}
	}
}
