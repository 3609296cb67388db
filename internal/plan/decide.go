package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Decide turns facts into a plan, and into every reason not to carry it out.
func Decide(f Findings) (Plan, []spec.Problem) {
	f, notChecked := f.withoutGoneNodes()
	p, problems := f.decide()
	p.Format, p.NotChecked = 2, notChecked
	if f.Oversized() {
		return p, problems
	}
	p.Notes = append(p.Notes, p.idleHooks()...)
	problems = slices.Concat(problems, f.checkOrder(p), f.checkOutcome(&p))
	problems = f.requireEvidence(&p, problems)
	return p, problems
}

func (f Findings) decide() (Plan, []spec.Problem) {
	switch {
	case f.Oversized():
		return Plan{Goal: f.Goal, Spec: f.Spec, Skips: f.Skips},
			[]spec.Problem{facts.TooLarge(fmt.Sprintf("the cluster has %d nodes, and Sundown takes on at most %d", f.size(), facts.MaxNodes))}
	case f.Goal == RemoveNode:
		return f.decideRemoval()
	case f.Goal == Apply:
		return f.decideApply()
	case f.Gate:
		return f.gate()
	}
	nodes, memberProblems := f.matchMembers()
	machineProblems := matchMachines(nodes, f.Terraform.Facts.Machines)
	p := f.Draft()
	p.Nodes = nodes
	p.Unmatched = p.unmatched()
	if f.allGone(p) {
		p.Notes = slices.Concat(f.Rancher.Facts.Notes, p.silentHosts())
		// The names in --dead and --skip went with the cluster, and the same command must still succeed.
		return p, nil
	}
	p.Phases = f.phases(p)
	p.Notes = slices.Concat(f.Source.Facts.Notes, f.Rancher.Facts.Notes, f.Kubernetes.Facts.Notes, f.Terraform.Facts.Notes, f.ownNotes(p))

	hosts := p.On(spec.StepPurge)
	return p, slices.Concat(
		f.sourceProblems(), f.rancherProblems(), f.kubernetesProblems(), f.checkCluster(p.UID()),
		f.checkFound(nodes), memberProblems, f.Skips.check(nodes), f.hostProblems(hosts), f.checkHosts(hosts), p.checkHooks(),
		f.Terraform.Problems, machineProblems, p.otherClusters(),
	)
}

// rancherProblems leaves out Rancher's own faults when no step needs Rancher.
func (f Findings) rancherProblems() []spec.Problem {
	if f.needsRancher() {
		return f.Rancher.Problems
	}
	return lists.Filter(f.Rancher.Problems, func(p spec.Problem) bool {
		return p.Code == spec.CodeRancherServer || p.Code == spec.CodeAmbiguous || p.Code == spec.CodeProtected
	})
}

func (f Findings) needsRancher() bool { return Plan{Spec: f.Spec, Skips: f.Skips}.NeedsRancher() }

// NeedsRancher reports whether a step goes to Rancher, or through its proxy.
func (p Plan) NeedsRancher() bool {
	return !p.Skips.Step(spec.StepDelete) || p.Spec.Kubernetes == nil && !p.Skips.Step(spec.StepDrain)
}

func (f Findings) kubernetesProblems() []spec.Problem {
	// Taking a node out of the cluster needs Kubernetes, too.
	if f.Skips.Step(spec.StepDrain) && (f.Goal == Teardown || f.Skips.Step(spec.StepDelete)) {
		return nil
	}
	problems := slices.Clone(f.Kubernetes.Problems)
	for i, p := range problems {
		if p.Code == spec.CodeKubernetesUnreachable && f.Spec.Kubernetes != nil && slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.Scan.Facts.APIAnswers }) {
			problems[i].Fix = "the hosts do reach their API server, so check kubernetes.kubeconfig, kubernetes.context and the route from here"
		}
	}
	return problems
}

// checkOrder refuses to drain through Rancher's proxy after the delete, which closes it.
func (f Findings) checkOrder(p Plan) []spec.Problem {
	both := p.Includes(spec.StepDelete) && p.Includes(spec.StepDrain) && !f.Skips.Step(spec.StepDelete) && !f.Skips.Step(spec.StepDrain)
	if f.Goal != Teardown || f.Spec.Order != spec.OrderDeleteFirst || !both || !strings.Contains(p.Endpoint.Server, "/k8s/clusters/") {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeKubernetesConfig,
		Message: "the kubeconfig goes through Rancher's proxy, which the delete closes, and `order: delete-first` drains after that",
		Fix:     "name a kubeconfig or a context that reaches the API server itself, or take order out of the spec"}}
}

func (f Findings) checkFound(nodes []Node) []spec.Problem {
	discovers := f.Spec.Rancher != nil || f.Spec.Kubernetes != nil
	if _, deleted := f.deletion(f.Draft()); deleted || len(nodes) > 0 || !discovers || f.Spec.NodesFrom != "" || f.blind() || f.Skips.Step(spec.StepPurge) {
		return nil
	}
	fix := "list the hosts under nodes; if there are none, use --skip purge"
	if f.Draft().UID() == "" {
		fix = "check the cluster's name; if it is right, list the hosts under nodes"
	}
	return []spec.Problem{{Code: spec.CodeNoNodes, Message: "no node of the cluster was found, so no host could be purged", Fix: fix}}
}

func scanProblems(nodes []Node) []spec.Problem {
	var problems []spec.Problem
	for _, n := range nodes {
		for _, p := range n.Scan.Problems {
			p.Node = n.Name
			problems = append(problems, p)
		}
	}
	return problems
}

// ownNotes are what no one system could have said.
func (f Findings) ownNotes(p Plan) []string {
	var notes []string
	for _, n := range p.Nodes {
		for _, note := range n.Scan.Facts.Notes {
			notes = union(notes, []string{note})
		}
	}
	if f.Spec.Protect {
		notes = append(notes, "the spec sets protect, so only a dry run is possible")
	}
	if f.Rancher.Facts.Removing && !f.AsksKubernetes() {
		notes = append(notes, "Rancher is already removing the cluster, which closes its proxy: there is no drain")
	}
	if !f.blind() {
		for _, problem := range slices.Concat(f.Rancher.Problems, f.Kubernetes.Problems) {
			notes = append(notes, "not needed, since its step is skipped: "+problem.Message)
		}
	}
	bare := lists.Filter(p.Nodes, func(n Node) bool { return n.Member.UID != "" && n.Scanned() && n.Scan.Facts.Remove.Total == 0 })
	if len(bare) > 0 {
		notes = append(notes, "these nodes are in the cluster, yet their hosts run nothing of it; check their addresses: "+few(nodeNames(bare)))
	}
	return notes
}
