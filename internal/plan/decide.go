package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Decide turns facts into a plan, and into every reason not to carry it out.
func Decide(f Findings) (Plan, []spec.Problem) {
	f, notChecked := f.withoutGoneNodes()
	p, problems := f.decide()
	p.Format, p.NotChecked = 2, notChecked
	if f.TooManyNodes() {
		return p, problems
	}
	p.Notes = slices.Concat(p.Notes, p.idleHooks(), p.rescueNotes(), f.stateNotes(p))
	problems = slices.Concat(problems, f.checkOrder(p), f.checkNotFound(&p), p.checkNeeded(), f.checkLosses(&p), f.checkHookRoles(p), f.checkStartHooks(p), f.checkRescue(p))
	f.explainDestroyedHosts(p, problems)
	problems = f.withoutDoubtfulNames(f.requireEvidence(&p, problems))
	return p, problems
}

// withoutDoubtfulNames calls no name unknown in a run that is refused because something failed to list the nodes.
func (f Findings) withoutDoubtfulNames(problems []spec.Problem) []spec.Problem {
	failed := func(listed int, own []spec.Problem) bool {
		return listed == 0 && slices.ContainsFunc(problems, hasCode(lists.Map(own, func(p spec.Problem) spec.Code { return p.Code })...))
	}
	if failed(len(f.Source.Facts.Nodes), f.Source.Problems) || failed(len(f.Rancher.Facts.Members), f.Rancher.Problems) ||
		failed(len(f.Kubernetes.Facts.Members), f.Kubernetes.Problems) {
		return slices.DeleteFunc(problems, hasCode(spec.CodeNodeUnknown))
	}
	return problems
}

// rancherProblems leaves out Rancher's own faults when no step needs Rancher.
func (f Findings) rancherProblems() []spec.Problem {
	if f.needsRancher() {
		return f.Rancher.Problems
	}
	return lists.Filter(f.Rancher.Problems, hasCode(spec.CodeRancherServer, spec.CodeAmbiguous, spec.CodeProtected))
}

// needsRancher reports whether a step goes to Rancher, or through its proxy.
func (f Findings) needsRancher() bool {
	return !f.Skips.Step(spec.StepDelete) || f.Spec.Kubernetes == nil && !f.Skips.Step(spec.StepDrain)
}

func (f Findings) kubernetesProblems() []spec.Problem {
	// Taking a node out of the cluster needs Kubernetes, too.
	if f.Skips.Step(spec.StepDrain) && (!f.Goal.Runbook().NodesLeave || f.Skips.Step(spec.StepDelete)) {
		return nil
	}
	// Only hosts that cannot reach their API server either show that it is down, and that the kubeconfig is not simply wrong.
	down := slices.ContainsFunc(f.Nodes, Node.Scanned) && !slices.ContainsFunc(f.Nodes, func(n Node) bool { return n.Scan.Facts.APIAnswers })
	return lists.Map(f.Kubernetes.Problems, func(p spec.Problem) spec.Problem {
		if p.Code == spec.CodeKubernetesUnreachable && f.Spec.Kubernetes != nil && !down {
			p.Fix = "check kubernetes.kubeconfig, kubernetes.context, the route from here, and that the API server is up"
		}
		return p
	})
}

func scanProblems(nodes []Node) []spec.Problem {
	var problems []spec.Problem
	for _, n := range nodes {
		for _, p := range n.Scan.Problems {
			p.Node = n.Name
			problems = append(problems, adviseWithoutSSH(n, p))
		}
	}
	return problems
}

// generalNotes are what no one system could have said.
func (f Findings) generalNotes(p Plan) []string {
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
	if !f.clusterCheckFailed() {
		for _, problem := range slices.Concat(f.Rancher.Problems, f.Kubernetes.Problems) {
			notes = append(notes, "not needed, since its step is skipped: "+problem.Message)
		}
	}
	bare := lists.Filter(p.Nodes, func(n Node) bool { return n.Member.UID != "" && n.Scanned() && n.Scan.Facts.Remove.Total == 0 })
	if len(bare) > 0 {
		notes = append(notes, "these nodes are in the cluster, yet their hosts run nothing of it; check their addresses: "+few(NodeNames(bare)))
	}
	return notes
}

func (f Findings) decide() (Plan, []spec.Problem) {
	if f.TooManyNodes() {
		return Plan{Goal: f.Goal, Spec: f.Spec, Skips: f.Skips},
			[]spec.Problem{facts.TooLarge(fmt.Sprintf("the cluster has %d nodes, and Sundown takes on at most %d", f.size(), facts.MaxNodes))}
	}
	return f.Goal.Runbook().decide(f)
}

// TooManyNodes reports whether the cluster has too many nodes. No host of it need be looked at.
func (f Findings) TooManyNodes() bool { return f.size() > facts.MaxNodes }

func (f Findings) size() int {
	return max(len(f.Nodes), len(f.allNodes), len(f.Rancher.Facts.Members), len(f.Kubernetes.Facts.Members),
		len(f.Terraform.Facts.Planned)+len(f.Terraform.Facts.Unknown))
}
