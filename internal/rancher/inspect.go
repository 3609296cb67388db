package rancher

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Inspect gathers what Rancher knows of the cluster, and changes nothing. With
// toDelete it also checks the right to delete, and notes what a delete would take.
// Along with an error it returns the facts that it did gather.
func (c *Client) Inspect(ctx context.Context, toDelete bool) (facts.Rancher, error) {
	found, all, err := c.find(ctx)
	var seen facts.Rancher
	var caErr error
	if slices.ContainsFunc(all, records.local) {
		seen.ServerCAs, caErr = c.serverCAs(ctx)
	}
	if err != nil {
		return seen, c.explain(ctx, err)
	}
	if !found.exist() {
		seen.Missing = c.missing(all)
		return seen, caErr
	}
	seen.Cluster, seen.Removing = found.id(), found.removing()
	if found.local() {
		return seen, isRancherServer(found)
	}
	if found.management != nil {
		seen.CAs = facts.ParseCAs(found.management.CACert)
	}
	var providers []string
	seen.Members, providers, err = c.members(ctx, found)
	if !toDelete {
		return seen, errors.Join(caErr, c.explain(ctx, err), checkUnprotected(found))
	}
	if err == nil {
		seen.Notes = notes(found, seen.Members, providers)
	}
	return seen, errors.Join(caErr, c.explain(ctx, err), checkUnprotected(found), checkNotRebuilt(found), c.checkRemovable(found))
}

// serverCAs asks the API server of Rancher's own cluster, whose record has no CA. Few tokens may, and for the others it returns nothing.
func (c *Client) serverCAs(ctx context.Context) (facts.CAs, error) {
	type configMap struct {
		Data struct {
			Bundle string `json:"ca.crt"`
		}
	}
	published, err := get[configMap](ctx, c, "/k8s/clusters/local/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt")
	if err == nil {
		return facts.ParseCAs([]byte(published.Data.Bundle)), nil
	}
	if answer, ok := errors.AsType[*statusError](err); ok && !answer.retryable() {
		return nil, nil
	}
	return nil, c.explain(ctx, err)
}

// checkNotRebuilt refuses a cluster whose machines belong to Cluster API, which would outlast the delete.
func checkNotRebuilt(r records) error {
	if r.kind() != builtByClusterAPI {
		return nil
	}
	owner := r.management.Labels
	return spec.Problem{
		Code:    spec.CodeNodeInPool,
		Message: fmt.Sprintf("Cluster API built cluster %q: a delete in Rancher would undo only its import, and its machines would be kept or replaced", r.name()),
		Fix: fmt.Sprintf("in Rancher's own cluster run `kubectl -n %s delete clusters.cluster.x-k8s.io %s`, which removes the machines and Rancher's record",
			prose.ShellWord(owner.OwnerNamespace), prose.ShellWord(owner.Owner)),
	}
}

// checkRemovable relies on Rancher offering links.remove only to those who may delete.
func (c *Client) checkRemovable(r records) error {
	if target := r.deleteTarget(); target.removable || target.removing {
		return nil
	}
	return denied(fmt.Sprintf("the token in %s may see cluster %q, but not delete it", c.tokenSource, r.name()),
		useOwner+", or leave the cluster in Rancher with --skip delete")
}

func isRancherServer(r records) spec.Problem {
	return spec.Problem{
		Code:    spec.CodeRancherServer,
		Message: fmt.Sprintf("cluster %q (%s) is the one in which Rancher itself runs", r.name(), r.id().ID),
		Fix:     "set rancher.cluster to a cluster that Rancher manages; Sundown never takes down Rancher's own",
	}
}
