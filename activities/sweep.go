package activities

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/expiry"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/rancher"
	"github.com/sundown/sundown/internal/specdir"
	"github.com/sundown/sundown/spec"
)

// maxSwept keeps a sweep's report inside one payload.
const maxSwept = 2000

// maxListings bounds the servers that are asked at once.
const maxListings = 32

// listTimeout keeps one file, whose kubeconfig may come from a Terraform that hangs, from holding up every pass.
const listTimeout = 3 * time.Minute

// SelectInput says how long before its expiry a cluster counts as expiring.
type SelectInput struct {
	Warn spec.Duration `json:"warn"`
}

// Selection is a sweep's report before anything is taken. Notifies is as in Resolved.
type Selection struct {
	Report   spec.SweepReport `json:"report"`
	Notifies bool             `json:"notifies,omitempty"`
}

// SelectExpired judges every cluster that has an expiry. It changes nothing.
func (a *Activities) SelectExpired(ctx context.Context, in SelectInput) (Selection, error) {
	return withHeartbeat(ctx, "", func(ctx context.Context, _ *heartbeat) (Selection, error) {
		sources, err := a.readSpecFolder(ctx, func(expiry.Source) bool { return true })
		swept := expiry.Select(sources, time.Now(), time.Duration(in.Warn))
		// Clusters that need no action go last, so that the limit cuts those off.
		slices.SortStableFunc(swept, func(a, b spec.SweptCluster) int { return urgency[b.Verdict] - urgency[a.Verdict] })
		report := spec.SweepReport{Clusters: append([]spec.SweptCluster{}, swept[:min(len(swept), maxSwept)]...), ClustersTotal: len(swept)}
		for _, source := range sources {
			if source.Err == nil && !source.Template && !source.HasExpiry() && len(report.WithoutExpiry) < maxSwept {
				report.WithoutExpiry = append(report.WithoutExpiry, source.Name)
			}
		}
		return Selection{Report: report, Notifies: a.Webhook != nil}, err
	})
}

var urgency = map[spec.Verdict]int{spec.VerdictExpired: 3, spec.VerdictExpiring: 2, spec.VerdictError: 1}

// ExpiryInput names a cluster by its UID, and the template that found it, if one did.
type ExpiryInput struct {
	Name     string `json:"name"`
	Template string `json:"template,omitempty"`
	UID      string `json:"uid"`
}

// ConfirmExpired fails unless a sweep would take this very cluster now.
func (a *Activities) ConfirmExpired(ctx context.Context, in ExpiryInput) error {
	return withHeartbeatNoResult(ctx, "", func(ctx context.Context, _ *heartbeat) error {
		sources, err := a.readSpecFolder(ctx, func(s expiry.Source) bool { return s.Name == in.Name || s.Name == in.Template })
		if err != nil {
			return err
		}
		return expiry.CheckExpired(expiry.Select(sources, time.Now(), 0), in.Name, in.Template, in.UID)
	})
}

// readSpecFolder reads the whole spec folder, and asks the servers of the wanted files for their clusters.
func (a *Activities) readSpecFolder(ctx context.Context, wanted func(expiry.Source) bool) ([]expiry.Source, error) {
	sources, err := specdir.Dir(a.SpecDir).Sources()
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(maxListings)
	listings := map[spec.Rancher]func() ([]facts.ListedCluster, error){}
	for i, source := range sources {
		list := func() ([]facts.ListedCluster, error) { return clusterBehind(ctx, KubeconfigRoute(source.Spec)) }
		switch {
		case source.Err != nil || !wanted(source) || !source.Template && !source.HasExpiry():
			continue
		case source.Spec.Rancher != nil:
			server := *source.Spec.Rancher
			server.Cluster = ""
			if listings[server] == nil {
				listings[server] = sync.OnceValues(func() ([]facts.ListedCluster, error) { return clustersOn(ctx, server) })
			}
			list = listings[server]
		case source.Spec.Kubernetes == nil:
			continue
		}
		group.Go(func() error {
			sources[i].Clusters, sources[i].Err = list()
			return ctx.Err()
		})
	}
	return sources, group.Wait()
}

func clustersOn(ctx context.Context, server spec.Rancher) ([]facts.ListedCluster, error) {
	client, err := rancher.New(server)
	if err != nil {
		return nil, err
	}
	return client.Clusters(ctx)
}

func clusterBehind(ctx context.Context, route Route) ([]facts.ListedCluster, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	client, err := route.client(ctx)
	if err != nil {
		return nil, err
	}
	uid, created, err := client.Created(ctx)
	return []facts.ListedCluster{{UID: uid, Created: created}}, err
}
