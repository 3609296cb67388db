package activities

import (
	"context"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// InspectOutsideInput says which cluster to look at, and why.
type InspectOutsideInput struct {
	Route            Route `json:"route"`
	ReleaseBalancers bool  `json:"releaseBalancers"`
	DeleteVolumes    bool  `json:"deleteVolumes"`
}

// InspectOutside finds the cluster's load balancers and volumes, and proves that those that are to go could.
func (a *Activities) InspectOutside(ctx context.Context, in InspectOutsideInput) (plan.Finding[plan.Outside], error) {
	return inspect(ctx, "", func(ctx context.Context) (plan.Outside, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return plan.Outside{}, err
		}
		return client.InspectOutside(ctx, in.ReleaseBalancers, in.DeleteVolumes)
	})
}

// OutsideInput names a cluster that is to let go of what it made.
type OutsideInput struct {
	Route   Route         `json:"route"`
	UID     string        `json:"uid"`
	Timeout spec.Duration `json:"timeout,omitempty"`
	// Volumes are the UIDs of those that may be deleted.
	Volumes []string `json:"volumes,omitempty"`
}

// ReleaseBalancers deletes the LoadBalancer Services, and returns those that are kept.
func (a *Activities) ReleaseBalancers(ctx context.Context, in OutsideInput) (plan.Externals, error) {
	return work(ctx, "", func(ctx context.Context, p *pulse) (plan.Externals, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return plan.Externals{}, err
		}
		return client.ReleaseBalancers(ctx, in.UID, in.Timeout.Or(defaultDrainTimeout), p.waiting)
	})
}

// DeleteVolumes deletes the approved volumes, and returns those that are kept.
func (a *Activities) DeleteVolumes(ctx context.Context, in OutsideInput) (plan.Externals, error) {
	return work(ctx, "", func(ctx context.Context, p *pulse) (plan.Externals, error) {
		client, err := in.Route.client(ctx)
		if err != nil {
			return plan.Externals{}, err
		}
		return client.DeleteVolumes(ctx, in.UID, in.Volumes, in.Timeout.Or(defaultDrainTimeout), p.waiting)
	})
}
