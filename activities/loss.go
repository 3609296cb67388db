package activities

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/kube"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/spec"
)

// StepResult is the result of a step that first checked which data it would lose.
type StepResult struct {
	// Detail is the step's line in the report.
	Detail string       `json:"detail,omitempty"`
	Losses facts.Losses `json:"losses,omitzero"`
}

// CleanUpGuard names the hosts that stay, and what Rancher's node clean-up may take from them.
type CleanUpGuard struct {
	Hosts []ExposedHost `json:"hosts,omitempty"`
	Lose  []string      `json:"lose,omitempty"`
}

// ExposedHost is a host on which Rancher would run its clean-up.
type ExposedHost struct {
	Node   string       `json:"node"`
	Access facts.Access `json:"access,omitzero"`
	// Seen is what preflight found. It is set for a host that is no longer to be logged in to.
	Seen *facts.Items `json:"seen,omitempty"`
}

// checkVolumes lists the volumes again, since a volume may have been bound after the approval.
func checkVolumes(ctx context.Context, node *kube.LeavingNode, guard plan.VolumeGuard) ([]facts.LocalVolume, error) {
	if node == nil || guard.NodeStays {
		return nil, nil
	}
	volumes, err := node.LocalVolumes(ctx)
	return volumes, errors.Join(err, joinProblems(guard.Check(node.Node.Name, volumes)))
}

// checkCleanUp scans the hosts again, just before Rancher deletes the node or, for the zero Member, the cluster.
func (a *Activities) checkCleanUp(ctx context.Context, client *rancher.Client, id facts.ClusterID, m facts.Member, guard CleanUpGuard) (map[string][]spec.Item, error) {
	if client == nil || len(guard.Hosts) == 0 {
		return nil, nil
	}
	if would, err := client.WouldCleanUp(ctx, id, m); !would || err != nil {
		return nil, err
	}
	const hostsAtOnce = 50
	found, errs := make([]facts.Items, len(guard.Hosts)), make([]error, len(guard.Hosts))
	var scans errgroup.Group
	scans.SetLimit(hostsAtOnce)
	for i, h := range guard.Hosts {
		scans.Go(func() error {
			found[i], errs[i] = a.bystandersOn(ctx, h)
			errs[i] = errors.Join(errs[i], joinProblems(plan.CheckBystanders(h.Node, found[i], guard.Lose)))
			return nil
		})
	}
	_ = scans.Wait() // each host's error is in errs
	pruned := map[string][]spec.Item{}
	for i, h := range guard.Hosts {
		if found[i].Total > 0 {
			pruned[h.Node] = found[i].Sample
		}
	}
	// A failure has to fit into one payload.
	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	return pruned, errors.Join(errs[:min(len(errs), hostsAtOnce)]...)
}

func (a *Activities) bystandersOn(ctx context.Context, h ExposedHost) (facts.Items, error) {
	if h.Seen != nil {
		return *h.Seen, nil
	}
	found, err := host.InspectStaying(ctx, a.SSH.Remote(), h.Access)
	return found.Bystanders(), fault.About(h.Node, err)
}

func joinProblems(problems []spec.Problem) error {
	return errors.Join(lists.Map(problems, func(p spec.Problem) error { return p })...)
}
