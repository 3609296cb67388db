package activities

import (
	"context"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// defaultDrainTimeout bounds each wait for the cluster to let go of something.
const defaultDrainTimeout = 5 * time.Minute

// InspectKubernetesInput says which cluster to look at, and why.
type InspectKubernetesInput struct {
	Route   Route `json:"route"`
	ToDrain bool  `json:"toDrain"`
}

// InspectKubernetes proves that the cluster can be drained, and finds its nodes.
func (a *Activities) InspectKubernetes(ctx context.Context, in InspectKubernetesInput) (facts.Finding[facts.Kubernetes], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Kubernetes, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return facts.Kubernetes{Absent: in.Route.absent(ctx)}, err
		}
		return client.Inspect(ctx, in.ToDrain)
	})
}

// CordonInput names Nodes of one cluster.
type CordonInput struct {
	Route Route          `json:"route"`
	UID   string         `json:"uid"`
	Nodes []facts.Member `json:"nodes"`
}

// CordonNodes stops new pods from being scheduled on the nodes.
func (a *Activities) CordonNodes(ctx context.Context, in CordonInput) error {
	return in.change(ctx, (*kube.Client).Cordon)
}

// UncordonNodes undoes CordonNodes, and leaves other people's cordons alone.
func (a *Activities) UncordonNodes(ctx context.Context, in CordonInput) error {
	return in.change(ctx, (*kube.Client).Uncordon)
}

func (in CordonInput) change(ctx context.Context, change func(*kube.Client, context.Context, string, []facts.Member) error) error {
	_, err := inCluster(ctx, in.Route, "", func(ctx context.Context, client *kube.Client, _ *heartbeat) (struct{}, error) {
		return struct{}{}, change(client, ctx, in.UID, in.Nodes)
	})
	return err
}

// DrainInput names one Node of one cluster.
type DrainInput struct {
	Route   Route         `json:"route"`
	UID     string        `json:"uid"`
	Node    facts.Member  `json:"node"`
	Timeout spec.Duration `json:"timeout,omitempty"`
	Dead    bool          `json:"dead,omitempty"`
	// Leaving says that the cluster stays, so that budgets are honoured to the end.
	Leaving bool `json:"leaving,omitempty"`
	// Volumes guards those of a node that is leaving.
	Volumes plan.VolumeGuard `json:"volumes,omitzero"`
}

// DrainNode evicts a node's pods.
func (a *Activities) DrainNode(ctx context.Context, in DrainInput) (StepResult, error) {
	options := kube.DrainOptions{Timeout: in.Timeout.Or(defaultDrainTimeout), Dead: in.Dead, Leaving: in.Leaving}
	return inCluster(ctx, in.Route, in.Node.Name, func(ctx context.Context, client *kube.Client, p *heartbeat) (result StepResult, err error) {
		if in.Leaving {
			leaver := &kube.LeavingNode{Client: client, ClusterUID: in.UID, Node: in.Node}
			if result.Losses.Volumes, err = checkVolumes(ctx, leaver, in.Volumes); err != nil {
				return result, err
			}
		}
		result.Detail, err = client.Drain(ctx, in.UID, in.Node, options, p.setWaiting)
		return result, err
	})
}

// inCluster is withHeartbeat with a client of the API server.
func inCluster[T any](ctx context.Context, route Route, node string, body func(context.Context, *kube.Client, *heartbeat) (T, error)) (T, error) {
	return withHeartbeat(ctx, node, func(ctx context.Context, p *heartbeat) (none T, _ error) {
		client, err := route.client(ctx)
		if err != nil {
			return none, err
		}
		return body(ctx, client, p)
	})
}
