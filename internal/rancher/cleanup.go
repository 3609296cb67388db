package rancher

import (
	"cmp"
	"context"

	"github.com/sundown/sundown/internal/facts"
)

func cleanUpNote(hosts string) string {
	return "Rancher's own node clean-up may also prune dangling images and unused Docker networks, " +
		"the cluster's or not, and flush iptables, on " + hosts
}

// feature is one of Rancher's feature flags.
type feature struct {
	ID     string `json:"id"`
	Value  *bool  `json:"value"`
	Status struct {
		Default     bool  `json:"default"`
		LockedValue *bool `json:"lockedValue"`
	} `json:"status"`
}

// cleanUpIsOn takes a flag that is absent or hidden to be on, as it is by default.
func (c *Client) cleanUpIsOn(ctx context.Context) (bool, error) {
	flag, err := get[feature](ctx, c, "/v3/features/rke1-custom-node-cleanup")
	switch {
	case notFound(err) || forbidden(err):
		return true, nil
	case err != nil:
		return false, err
	}
	return flag.ID == "" || *cmp.Or(flag.Status.LockedValue, flag.Value, &flag.Status.Default), nil
}

// WouldCleanUp reports whether deleting this RKE1 custom node now, or the whole
// cluster for the zero Member, would set off Rancher's clean-up. A delete that has begun is past that.
func (c *Client) WouldCleanUp(ctx context.Context, id facts.ClusterID, m facts.Member) (bool, error) {
	if m.RancherID != "" {
		if found, err := c.nodeRecord(ctx, id, m); found == nil || found.removing {
			return false, c.explain(ctx, err)
		}
	} else if found, hidden, err := fetch[management](ctx, c, pathOf(clustersPath, id.ID)); !hidden && (found == nil || found.removing()) {
		return false, c.explain(ctx, err)
	}
	on, err := c.cleanUpIsOn(ctx)
	return on, c.explain(ctx, err)
}
