package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// Goal is the kind of a run. It has the name of its workflow.
type Goal string

// The goals.
const (
	Teardown   Goal = "Teardown"
	RemoveNode Goal = "RemoveNode"
	Apply      Goal = "Apply"
)

// ClusterGoes tells a run that takes the whole cluster from one that takes nodes out of a cluster that stays.
func (g Goal) ClusterGoes() bool { return g == Teardown }

// Runbook is all that one kind of run decides differently from another. Each has a file of its own.
type Runbook struct {
	// NamesNodes is set where the request names the nodes. Their machines then take the place of the spec's targets.
	NamesNodes bool
	// AppliesConfiguration is set where Terraform makes an ordinary plan, and not a destroy plan.
	AppliesConfiguration bool

	// order returns the rows of the table. Those of other runs only mark a place for hooks.
	order func(spec.Spec) []Step
	// decide makes the plan, and finds the reasons to refuse it.
	decide func(Findings) (Plan, []spec.Problem)
	// missing finds, beyond Terraform's names, what was not found and is not shown to be gone.
	missing func(Findings, Plan) []facts.Missing
}

// Runbook returns the goal's.
func (g Goal) Runbook() Runbook {
	switch g {
	case RemoveNode:
		return Runbook{NamesNodes: true, order: tableOrder, decide: Findings.decideRemoval, missing: Findings.missingForRemoval}
	case Apply:
		return Runbook{AppliesConfiguration: true, order: tableOrder, decide: Findings.decideApply, missing: Findings.missingForApply}
	}
	return Runbook{order: teardownOrder, decide: Findings.decideTeardown, missing: Findings.missingForTeardown}
}

func tableOrder(spec.Spec) []Step { return Steps }

// CheckRequest refuses a request that cannot mean what its sender meant.
func CheckRequest(goal Goal, s spec.Spec, request spec.Request) error {
	switch runbook := goal.Runbook(); {
	case runbook.NamesNodes && (len(request.Nodes) == 0 || slices.Contains(request.Nodes, "")):
		return fault.BadInput("no node is named", `name the nodes to remove, as in {"nodes": ["worker-2"]}`)
	// Going ahead would take the whole cluster from someone who meant a node.
	case !runbook.NamesNodes && len(request.Nodes) > 0:
		return fault.BadInput(string(goal)+" takes no nodes", "to remove single nodes, use RemoveNode")
	case !goal.ClusterGoes() && (request.Template != "" || request.Expired):
		return fault.BadInput("only a Teardown depends on an expiry", "leave out template and expired")
	case runbook.AppliesConfiguration && s.Terraform == nil:
		return fault.BadInput("the spec has no terraform section", "add one, with the dir of the root module")
	}
	return nil
}
