package activities

import (
	"context"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// ReadSource finds the nodes that nodesFrom stands for.
func (a *Activities) ReadSource(ctx context.Context, origin plan.Origin) (plan.Finding[plan.Source], error) {
	return inspect(ctx, "", func(context.Context) (plan.Source, error) {
		return plan.Source{}, badInput("cannot read nodes from "+origin.Path, "list the hosts under nodes")
	})
}

// Direct is the route to the API server that the spec's kubernetes section names.
func Direct(s spec.Spec) Route {
	route := Route{Kubernetes: s.Kubernetes}
	if s.Kubernetes != nil && s.Kubernetes.KubeconfigFrom != "" {
		route.Origin = plan.OriginOf(s, s.Kubernetes.KubeconfigFrom)
	}
	return route
}
