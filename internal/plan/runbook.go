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

// Runbook is all that one kind of run does differently from another, beside the steps that the table gives it. Each
// stands at the top of its own file. Code that the kinds share asks the runbook, and never which kind it is.
type Runbook struct {
	// Command starts it. NothingToDo says why a run of it has no steps, if that is not because the cluster is gone.
	Command, NothingToDo string
	// TakesEveryNode is set where each member of the cluster is removed, and so must be accounted for.
	TakesEveryNode bool
	// DeletesCluster is set where the cluster itself goes, with the machines that Rancher owns and all that it made outside itself.
	DeletesCluster bool
	// NodesLeave is set where the cluster stays. Its pods move to other nodes, and must not lose their volumes.
	NodesLeave bool
	// NamesNodes is set where the request names the nodes. Their machines then take the place of the spec's targets.
	NamesNodes bool
	// AppliesConfiguration is set where Terraform makes an ordinary plan, and not a destroy plan.
	AppliesConfiguration bool

	// order returns the rows of the table. Those of other runs only mark a place for hooks.
	order func(Plan) []Step
	// decide makes the plan, and finds the reasons to refuse it.
	decide func(Findings) (Plan, []spec.Problem)
	// missing finds, beyond Terraform's names, what was not found and is not shown to be gone.
	missing func(Findings, Plan) []facts.Missing
}

// Runbook returns the goal's.
func (g Goal) Runbook() Runbook {
	switch g {
	case RemoveNode:
		return removeNodeRunbook()
	case Apply:
		return applyRunbook()
	}
	return teardownRunbook()
}

func tableOrder(Plan) []Step { return Steps }

// ApprovesInAdvance reports whether a request brings its approval with it.
func ApprovesInAdvance(request spec.Request) bool { return request.Yes || request.Plan != "" }

// CheckRequest refuses a request that cannot mean what its sender meant.
func CheckRequest(goal Goal, s spec.Spec, request spec.Request) error {
	switch runbook := goal.Runbook(); {
	case runbook.NamesNodes && (len(request.Nodes) == 0 || slices.Contains(request.Nodes, "")):
		return fault.BadInput("no node is named", `name the nodes to remove, as in {"nodes": ["worker-2"]}`)
	// Going ahead would take the whole cluster from someone who meant a node.
	case !runbook.NamesNodes && len(request.Nodes) > 0:
		return fault.BadInput(string(goal)+" takes no nodes", "to remove single nodes, use RemoveNode")
	case !runbook.DeletesCluster && (request.Template != "" || request.Expired):
		return fault.BadInput("only a Teardown depends on an expiry", "leave out template and expired")
	case runbook.AppliesConfiguration && s.Terraform == nil:
		return fault.BadInput("the spec has no terraform section", "add one, with the dir of the root module")
	}
	return nil
}
