package plan

import (
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

func teardownRunbook() Runbook {
	return Runbook{Command: "destroy", TakesEveryNode: true, DeletesCluster: true,
		order: teardownOrder, decide: Findings.decideTeardown, missing: Findings.missingForTeardown}
}

// teardownOrder puts the delete before the cordon if the spec asks for that. The release comes first where it can, since it
// removes the operators that would make a Service again, but not where it may uninstall a controller that is still needed.
func teardownOrder(p Plan) []Step {
	steps := lists.Filter(Steps, func(step Step) bool { return slices.Contains(step.Runs, Teardown) })
	moveBeforeCordon := func(name spec.Step) {
		moved := lists.Find(steps, func(step Step) bool { return step.Name == name })
		steps = lists.Filter(steps, func(step Step) bool { return step.Name != name })
		steps = slices.Insert(steps, slices.IndexFunc(steps, func(step Step) bool { return step.Name == spec.StepCordon }), moved)
	}
	if p.needsControllers() {
		moveBeforeCordon(spec.StepRelease)
	}
	if p.deletesFirst() {
		moveBeforeCordon(spec.StepDelete)
	}
	return steps
}

// decideTeardown plans taking the whole cluster apart.
func (f Findings) decideTeardown() (Plan, []spec.Problem) {
	if f.BeforeApply {
		return f.decideBeforeApply()
	}
	nodes, memberProblems := f.matchMembers()
	machineProblems := matchMachines(nodes, f.Terraform.Facts.Machines)
	p := f.Draft()
	p.Nodes = nodes
	matchResets(p.Terraform, p.Nodes)
	p.matchPools()
	p.Unmatched = p.unmatched()
	if f.nothingLeft(p) {
		p.Notes = slices.Concat(f.Rancher.Facts.Notes, p.unreachableHostsNote())
		// The names in --dead and --skip went with the cluster, and the same command must still succeed.
		return p, nil
	}
	p, storageProblems := p.aroundControllers()
	if f.onlyChecks {
		storageProblems = nil
	}
	p.Steps = f.steps(p)
	p.Notes = slices.Concat(f.Source.Facts.Notes, f.Rancher.Facts.Notes, f.Kubernetes.Facts.Notes, f.Terraform.Facts.Notes,
		p.controllerNotes(), p.nodePoolNotes(), f.generalNotes(p))

	hosts := p.NodesFor(spec.StepPurge)
	return p, slices.Concat(
		f.sourceProblems(), f.rancherProblems(), f.kubernetesProblems(), f.checkCluster(p.UID()),
		f.checkNodesFound(nodes), f.checkDynamicWorkers(nodes), memberProblems, f.Skips.checkAmong(nodes), f.hostProblems(hosts), f.checkHosts(hosts),
		f.checkEtcdOnlyHosts(hosts), p.checkHooks(), f.Terraform.Problems, machineProblems, p.otherClusters(), p.checkPlatform(), storageProblems,
	)
}

// decideBeforeApply decides whether an apply may go ahead on these hosts. The cluster may not
// exist yet, or be live and about to gain and lose nodes; every host must answer.
func (f Findings) decideBeforeApply() (Plan, []spec.Problem) {
	f.BeforeApply, f.Live, f.onlyChecks = false, true, true
	if f.Kubernetes.Facts.Absent {
		f.Spec.Kubernetes, f.Kubernetes = nil, facts.Finding[facts.Kubernetes]{}
	}
	p, problems := f.decide()
	if len(p.Steps) == 0 {
		p.Steps, p.Notes = []spec.Step{spec.StepPreflight}, f.Source.Facts.Notes
		// A teardown with no steps may or may not have named these.
		more := slices.Concat(f.sourceProblems(), f.hostProblems(p.NodesFor(spec.StepPurge)))
		problems = slices.Concat(problems, lists.Filter(more, func(p spec.Problem) bool { return !slices.Contains(problems, p) }))
	}
	return p, lists.Filter(problems, func(p spec.Problem) bool { return p.Code != spec.CodeNodeLeftOut })
}

func (f Findings) checkNodesFound(nodes []Node) []spec.Problem {
	if _, deleted := f.deletion(f.Draft()); deleted || len(nodes) > 0 || !namesCluster(f.Spec) || f.Spec.NodesFrom != "" || f.clusterCheckFailed() || f.skipsPurge() {
		return nil
	}
	fix := "list the hosts under nodes; if there are none, use --skip purge"
	if f.Draft().UID() == "" {
		fix = "check the cluster's name; if it is right, list the hosts under nodes"
	}
	return []spec.Problem{{Code: spec.CodeNoNodes, Message: "no node of the cluster was found, so no host could be purged", Fix: fix}}
}

// checkOrder refuses to drain through Rancher's proxy after the delete, which closes it.
func (f Findings) checkOrder(p Plan) []spec.Problem {
	both := p.Includes(spec.StepDelete) && p.Includes(spec.StepDrain) && !f.Skips.Step(spec.StepDelete) && !f.Skips.Step(spec.StepDrain)
	if !p.deletesFirst() || !both || !strings.Contains(p.Endpoint.Server, "/k8s/clusters/") {
		return nil
	}
	return []spec.Problem{{Code: spec.CodeKubernetesConfig,
		Message: "the kubeconfig goes through Rancher's proxy, which the delete closes, and `order: delete-first` drains after that",
		Fix:     "name a kubeconfig or a context that reaches the API server itself, or take order out of the spec"}}
}

func (f Findings) missingForTeardown(p Plan) []facts.Missing {
	if f.BeforeApply {
		return nil
	}
	own := lists.Filter(p.Nodes, func(n Node) bool { return !n.Member.Owned })
	lives := p.KubernetesUID != "" || slices.ContainsFunc(own, func(n Node) bool {
		return n.Scan.Facts.APIAnswers || p.Terraform.TargetsMachines && n.Scan.Facts.Remove.Total > 0
	})
	var state []facts.Missing
	switch {
	case len(p.Terraform.Changes) == 0 && lives && len(f.destroyedEarlier(p)) == 0:
		state = f.emptyState("the cluster is still there, and yet %s holds nothing of what is to be destroyed")
	case p.Terraform.LacksCluster && slices.ContainsFunc(own, Node.inPool):
		// Only the cluster's own resource could show that the kubeconfig has not been pointed at another since.
		state = lists.Map(f.emptyState("a cluster answers, and yet %s does not have the one that its configuration declares"), func(m facts.Missing) facts.Missing {
			m.Fix = "check kubernetes.kubeconfig, kubernetes.context, terraform.dir and terraform.workspace"
			return m
		})
	case len(p.Unmatched) > 0:
		state = f.foreignState(own)
	}
	return slices.Concat(f.missingCluster(p), state, f.missingHookNodes(p))
}

func (p Plan) deletesFirst() bool {
	return p.Goal.Runbook().DeletesCluster && p.Spec.Order == spec.OrderDeleteFirst
}
