package activities

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
)

// InspectRancherInput says which cluster to look at, and why.
type InspectRancherInput struct {
	Rancher  spec.Rancher `json:"rancher"`
	ToDelete bool         `json:"toDelete"`
}

// InspectRancher proves that the cluster can be deleted, and finds its nodes.
func (a *Activities) InspectRancher(ctx context.Context, in InspectRancherInput) (facts.Finding[facts.Rancher], error) {
	return inspect(ctx, "", func(ctx context.Context) (facts.Rancher, error) {
		client, err := rancher.New(in.Rancher)
		if err != nil {
			return facts.Rancher{}, err
		}
		return client.Inspect(ctx, in.ToDelete)
	})
}

// DeleteInput names one incarnation of a cluster.
type DeleteInput struct {
	Rancher spec.Rancher    `json:"rancher"`
	Cluster facts.ClusterID `json:"cluster"`
	CleanUp CleanUpGuard    `json:"cleanUp,omitzero"`
}

// DeleteCluster has Rancher accept the cluster's deletion. Waiting is an activity
// of its own, so that history records the acceptance: only after it may a 403 mean "gone".
func (a *Activities) DeleteCluster(ctx context.Context, in DeleteInput) (result StepResult, _ error) {
	err := in.with(ctx, func(ctx context.Context, client *rancher.Client, _ *heartbeat) (err error) {
		if result.Losses.Pruned, err = a.checkCleanUp(ctx, client, in.Cluster, facts.Member{}, in.CleanUp); err != nil {
			return err
		}
		return client.Delete(ctx, in.Cluster)
	})
	return result, err
}

// AwaitClusterGone waits until Rancher has finished an accepted deletion.
func (a *Activities) AwaitClusterGone(ctx context.Context, in DeleteInput) error {
	return in.with(ctx, func(ctx context.Context, client *rancher.Client, p *heartbeat) error {
		return client.AwaitGone(ctx, in.Cluster, p.setWaiting)
	})
}

func (in DeleteInput) with(ctx context.Context, call func(context.Context, *rancher.Client, *heartbeat) error) error {
	return withHeartbeatNoResult(ctx, "", func(ctx context.Context, p *heartbeat) error {
		client, err := rancher.New(in.Rancher)
		if err != nil {
			return err
		}
		return call(ctx, client, p)
	})
}
