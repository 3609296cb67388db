package plan

import (
	"slices"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// CheckRequest refuses what cannot mean what its sender meant.
func CheckRequest(goal Goal, s spec.Spec, request spec.Request) error {
	switch {
	case goal == RemoveNode && (len(request.Nodes) == 0 || slices.Contains(request.Nodes, "")):
		return fault.BadInput("no node is named", `name the nodes to remove, as in {"nodes": ["worker-2"]}`)
	// Going ahead would take the whole cluster from someone who meant a node.
	case goal != RemoveNode && len(request.Nodes) > 0:
		return fault.BadInput(string(goal)+" takes no nodes", "to remove single nodes, use RemoveNode")
	case goal != Teardown && (request.Template != "" || request.Expired):
		return fault.BadInput("only a Teardown depends on an expiry", "leave out template and expired")
	case goal == Apply && s.Terraform == nil:
		return fault.BadInput("the spec has no terraform section", "add one, with the dir of the root module")
	}
	return nil
}
