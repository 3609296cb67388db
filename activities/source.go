package activities

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/source"
	"github.com/sundown/sundown/spec"
)

// ReadSource finds the nodes that nodesFrom stands for.
func (a *Activities) ReadSource(ctx context.Context, origin plan.Origin) (plan.Finding[plan.Source], error) {
	return inspect(ctx, "", func(ctx context.Context) (plan.Source, error) {
		return source.Nodes(ctx, origin)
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

// kubeconfig reads a direct route's, from its file or out of its source.
func (r Route) kubeconfig(ctx context.Context) (*rest.Config, error) {
	if r.Kubernetes.KubeconfigFrom == "" {
		return kube.Kubeconfig(*r.Kubernetes)
	}
	text, err := source.Kubeconfig(ctx, r.Origin)
	if err != nil {
		return nil, err
	}
	return kube.InlineKubeconfig(*r.Kubernetes, text)
}

// absent reports whether there is no kubeconfig where the route says, as before a cluster is made and after it is removed.
func (r Route) absent(ctx context.Context) bool {
	if r.Kubernetes == nil {
		return false
	}
	if _, err := os.Stat(cmp.Or(r.Origin.Path, r.Kubernetes.Kubeconfig)); err != nil || r.Kubernetes.KubeconfigFrom == "" {
		return errors.Is(err, fs.ErrNotExist)
	}
	text, err := source.Kubeconfig(ctx, r.Origin)
	return err == nil && text == ""
}
