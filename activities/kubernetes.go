package activities

import (
	"context"

	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
)

// Route is the way to an API server: a kubeconfig, else Rancher's proxy.
type Route struct {
	Kubernetes *spec.Kubernetes `json:"kubernetes,omitempty"`
	// Origin is where kubeconfigFrom leads.
	Origin  plan.Origin    `json:"origin,omitzero"`
	Rancher *spec.Rancher  `json:"rancher,omitempty"`
	Cluster plan.ClusterID `json:"cluster,omitzero"`
}

func (r Route) client(ctx context.Context) (*kube.Client, error) {
	if r.Kubernetes != nil {
		config, err := r.kubeconfig(ctx)
		if err != nil {
			return nil, err
		}
		return kube.New(config)
	}
	server, err := rancher.New(*r.Rancher)
	if err != nil {
		return nil, err
	}
	return kube.New(server.Proxy(r.Cluster))
}

// InspectKubernetesInput says which cluster to look at, and why.
type InspectKubernetesInput struct {
	Route   Route `json:"route"`
	ToDrain bool  `json:"toDrain"`
}

// InspectKubernetes proves that the cluster can be drained, and finds its nodes.
func (a *Activities) InspectKubernetes(ctx context.Context, in InspectKubernetesInput) (plan.Finding[plan.Kubernetes], error) {
	return inspect(ctx, "", func(ctx context.Context) (plan.Kubernetes, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return plan.Kubernetes{Absent: in.Route.absent(ctx)}, err
		}
		return client.Inspect(ctx, in.ToDrain)
	})
}

// CordonInput names Nodes of one cluster.
type CordonInput struct {
	Route Route         `json:"route"`
	UID   string        `json:"uid"`
	Nodes []plan.Member `json:"nodes"`
}

// CordonNodes stops new pods from being scheduled on the nodes.
func (a *Activities) CordonNodes(ctx context.Context, in CordonInput) error {
	return in.apply(ctx, (*kube.Client).Cordon)
}

// UncordonNodes undoes CordonNodes, and leaves other people's cordons alone.
func (a *Activities) UncordonNodes(ctx context.Context, in CordonInput) error {
	return in.apply(ctx, (*kube.Client).Uncordon)
}

func (in CordonInput) apply(ctx context.Context, change func(*kube.Client, context.Context, string, []plan.Member) error) error {
	_, err := work(ctx, "", func(ctx context.Context, _ *pulse) (none struct{}, _ error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return none, err
		}
		return none, change(client, ctx, in.UID, in.Nodes)
	})
	return err
}

// DrainInput names one Node of one cluster.
type DrainInput struct {
	Route   Route         `json:"route"`
	UID     string        `json:"uid"`
	Node    plan.Member   `json:"node"`
	Timeout spec.Duration `json:"timeout,omitempty"`
	Dead    bool          `json:"dead,omitempty"`
	// Leaving says that the cluster stays, so that budgets are honoured to the end.
	Leaving bool `json:"leaving,omitempty"`
}

// DrainNode evicts a node's pods, and returns a line on how that went.
func (a *Activities) DrainNode(ctx context.Context, in DrainInput) (string, error) {
	return work(ctx, in.Node.Name, func(ctx context.Context, p *pulse) (string, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return "", err
		}
		options := kube.DrainOptions{Timeout: in.Timeout.Or(defaultDrainTimeout), Dead: in.Dead, Leaving: in.Leaving}
		drained, err := client.Drain(ctx, in.UID, in.Node, options, p.waiting)
		return drained.Detail, err
	})
}
