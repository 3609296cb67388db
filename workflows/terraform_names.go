package workflows

import (
	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

func inspectTerraformInput(s spec.Spec) activities.InspectTerraformInput {
	return activities.InspectTerraformInput{Terraform: *s.Terraform, Names: terraformNames(s.Hooks, plan.Listed(s))}
}

// terraformNames returns the addresses that hooks and nodes give, any of which may be a slip.
func terraformNames(hooks []spec.Hook, nodes []plan.Node) []facts.ResourceName {
	var names []facts.ResourceName
	for _, h := range hooks {
		if h.Resource != "" {
			names = append(names, facts.ResourceName{Address: h.Resource, Hook: h.Name})
		}
	}
	for _, n := range nodes {
		for _, resource := range n.Listed.Resources {
			names = append(names, facts.ResourceName{Address: resource, Node: n.Name})
		}
	}
	return names
}
