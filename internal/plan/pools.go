package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func (n Node) inPool() bool { return n.Member.Pool != facts.Pool{} }

func (n Node) ofMachineController() bool { return n.Member.Pool.Platform == facts.MachineController }

func (n Node) ofKarpenter() bool { return n.Member.Pool.Platform == facts.Karpenter }

// poolResources returns a function that finds the resources whose destruction takes a pool's machines: its node group
// or, for a pool that Terraform has no resource for, the cluster. Only EKS does not delete its node groups itself.
func (p Plan) poolResources() func(facts.Pool) []string {
	own := p.platformCluster()
	return func(pool facts.Pool) []string {
		groups := lists.Filter(p.Terraform.NodeGroups, func(g facts.NodeGroup) bool {
			return pool.Name != "" && g.Pool == pool && g.Cluster == own.Address
		})
		if len(groups) == 0 && own.Address != "" && pool.Platform == own.Platform && !isEKSNodeGroup(pool) {
			return []string{own.Address}
		}
		return lists.Map(groups, func(g facts.NodeGroup) string { return g.Address })
	}
}

func isEKSNodeGroup(pool facts.Pool) bool { return pool.Platform == facts.EKS && pool.Name != "" }

// matchPools gives the nodes of a teardown their pools' resources for a machine.
func (p Plan) matchPools() {
	resourcesOf := p.poolResources()
	for i, n := range p.Nodes {
		if len(n.Machines) == 0 {
			p.Nodes[i].Machines = resourcesOf(n.Member.Pool)
		}
	}
}

// removedInstanceGroups returns the plain groups of instances that go.
func removedInstanceGroups(t facts.Terraform) []string {
	plain := lists.Filter(t.NodeGroups, func(g facts.NodeGroup) bool { return g.Pool == facts.Pool{} })
	if len(plain) == 0 {
		return nil
	}
	return lists.Filter(lists.Map(plain, func(g facts.NodeGroup) string { return g.Address }), memberOf(t.Removed()))
}

// mayBeInAny reports whether one of the plain groups of instances could have the node's machine, which nothing else accounts for.
func (n Node) mayBeInAny(groups []string) bool {
	return len(groups) > 0 && len(n.Machines) == 0 && !n.inPool()
}

// checkDynamicWorkers refuses to take down the controller that alone can delete some of the machines.
func (f Findings) checkDynamicWorkers(nodes []Node) []spec.Problem {
	workers := lists.Filter(nodes, func(n Node) bool { return n.ofMachineController() && !f.Skips.Dead(n) })
	if len(workers) == 0 || f.onlyChecks {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeNodeInPool,
		Message: "machine-controller made the machines of these nodes, and they would keep running after the cluster has gone: " +
			few(NodeNames(workers)),
		Fix: "save any data on them, delete their pools (see `kubectl -n kube-system get machinedeployments`), and wait until the nodes have gone; " +
			"if a machine is gone already, use --dead NODE"}}
}

// checkLeavingPools refuses to take single nodes out of a pool, which would replace them.
func (p Plan) checkLeavingPools() []spec.Problem {
	return lists.Map(lists.Filter(p.Nodes, Node.inPool), func(n Node) spec.Problem {
		fix := "scale the pool down instead"
		if n.ofKarpenter() {
			fix = "run `kubectl delete node " + n.Name + "`: Karpenter then drains it, and terminates its machine"
		}
		return spec.Problem{Node: n.Name, Code: spec.CodeNodeInPool, Fix: fix,
			Message: fmt.Sprintf("this node's machine is managed by %s, and not by Terraform", n.Member.Pool)}
	})
}

// removesNodeGroups reports whether an apply deletes or replaces any group of machines.
func removesNodeGroups(t facts.Terraform) bool {
	removed := memberOf(t.Removed())
	return slices.ContainsFunc(t.NodeGroups, func(g facts.NodeGroup) bool { return removed(g.Address) })
}

// checkRemovedNodeGroups refuses an apply that takes a group away from under its nodes. Draining them
// first would leave their pods nowhere to run until Terraform had made the group's successor.
func (f Findings) checkRemovedNodeGroups(p Plan) (problems []spec.Problem) {
	resourcesOf, removed, plain := p.poolResources(), memberOf(p.Terraform.Removed()), removedInstanceGroups(p.Terraform)
	for _, n := range lists.Filter(f.staying, func(n Node) bool { return n.isMember() && len(n.Machines) == 0 }) {
		if groups := lists.Filter(resourcesOf(n.Member.Pool), removed); len(groups) > 0 {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeNodeInPool,
				Message: fmt.Sprintf("the plan deletes or replaces %s, and Sundown does not move a pool's pods or look after its data", few(groups)),
				Fix:     "scale the pool to zero first, or make this change with Terraform itself"})
		} else if n.mayBeInAny(plain) && !f.Skips.onOrDead(spec.StepDrain, n) {
			problems = append(problems, spec.Problem{Node: n.Name, Code: spec.CodeAmbiguous,
				Message: "the plan deletes or replaces a group of instances, which could have this node's machine: " + few(plain),
				Fix:     "drain its nodes and scale it to zero first; if this node is in none of it, use --skip drain:" + n.Name})
		}
	}
	return problems
}
