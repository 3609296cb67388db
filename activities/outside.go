package activities

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/spec"
)

// InspectOutsideInput says which cluster to look at, and why.
type InspectOutsideInput struct {
	Route            Route `json:"route"`
	ReleaseBalancers bool  `json:"releaseBalancers"`
	DeleteVolumes    bool  `json:"deleteVolumes"`
	RemoveMachines   bool  `json:"removeMachines,omitempty"`
	// Controllers spare a second listing of the pods.
	Controllers *facts.Controllers `json:"controllers,omitempty"`
}

// InspectOutside finds the cluster's load balancers, volumes and machines, and proves that those that are to go could.
func (a *Activities) InspectOutside(ctx context.Context, in InspectOutsideInput) (facts.Finding[facts.Outside], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Outside, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return facts.Outside{}, err
		}
		return client.InspectOutside(ctx, kube.ToRemove{
			Balancers: in.ReleaseBalancers, Volumes: in.DeleteVolumes, Machines: in.RemoveMachines, Controllers: in.Controllers,
		})
	})
}

// OutsideInput names a cluster that is to let go of what it made.
type OutsideInput struct {
	Route   Route         `json:"route"`
	UID     string        `json:"uid"`
	Timeout spec.Duration `json:"timeout,omitempty"`
	// Volumes are the UIDs of those that may be deleted.
	Volumes []string `json:"volumes,omitempty"`
	// AllBalancers has those of Ingresses and Gateways released too, which no plan of v0.1.0 covers.
	AllBalancers bool `json:"allBalancers,omitempty"`
}

// ReleaseBalancers deletes the objects that have a load balancer, and returns the load balancers that are kept.
func (a *Activities) ReleaseBalancers(ctx context.Context, in OutsideInput) (facts.Externals, error) {
	return inCluster(ctx, in.Route, "", func(ctx context.Context, client *kube.Client, p *heartbeat) (facts.Externals, error) {
		return client.ReleaseBalancers(ctx, in.UID, kube.ReleaseOptions{Timeout: in.Timeout.Or(defaultDrainTimeout), ServicesOnly: !in.AllBalancers}, p.setWaiting)
	})
}

// DeleteVolumes deletes the approved volumes, and returns those that are kept.
func (a *Activities) DeleteVolumes(ctx context.Context, in OutsideInput) (facts.Externals, error) {
	return inCluster(ctx, in.Route, "", func(ctx context.Context, client *kube.Client, p *heartbeat) (facts.Externals, error) {
		return client.DeleteVolumes(ctx, in.UID, in.Volumes, in.Timeout.Or(defaultDrainTimeout), p.setWaiting)
	})
}

// KarpenterInput names the NodePools that are to go from one cluster.
type KarpenterInput struct {
	Route     Route         `json:"route"`
	UID       string        `json:"uid"`
	Timeout   spec.Duration `json:"timeout,omitempty"`
	NodePools []string      `json:"nodePools"`
	// Dead and Undrained name the nodes that were declared dead, and those whose drain is skipped.
	Dead      []string `json:"dead,omitempty"`
	Undrained []string `json:"undrained,omitempty"`
}

// KarpenterResult has the machines that are kept, and a line for the report.
type KarpenterResult struct {
	Left   facts.Externals `json:"left,omitzero"`
	Detail string          `json:"detail,omitempty"`
}

// RemoveKarpenterMachines deletes the NodePools, and waits until Karpenter has terminated their machines.
func (a *Activities) RemoveKarpenterMachines(ctx context.Context, in KarpenterInput) (KarpenterResult, error) {
	options := kube.KarpenterOptions{NodePools: in.NodePools, Timeout: in.Timeout.Or(defaultDrainTimeout), Dead: in.Dead, Undrained: in.Undrained}
	return inCluster(ctx, in.Route, "", func(ctx context.Context, client *kube.Client, p *heartbeat) (result KarpenterResult, err error) {
		result.Left, result.Detail, err = client.RemoveKarpenterMachines(ctx, in.UID, options, p.setWaiting)
		return result, err
	})
}

// NewNodesInput has the UIDs of the Nodes that the plan knows.
type NewNodesInput struct {
	Route Route    `json:"route"`
	UID   string   `json:"uid"`
	Known []string `json:"known"`
}

// NewNodesResult has the other nodes.
type NewNodesResult struct {
	Nodes []facts.Member `json:"nodes,omitempty"`
}

// FindNewNodes returns the nodes that have joined since the plan was made.
func (a *Activities) FindNewNodes(ctx context.Context, in NewNodesInput) (NewNodesResult, error) {
	return inCluster(ctx, in.Route, "", func(ctx context.Context, client *kube.Client, _ *heartbeat) (NewNodesResult, error) {
		nodes, err := client.NodesBesides(ctx, in.UID, in.Known)
		return NewNodesResult{Nodes: nodes}, err
	})
}
