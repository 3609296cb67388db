package rancher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agext/levenshtein"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Find returns the identity of the cluster that has the configured name or id
// now, or zero if there is none. The UID is empty if only the provisioning record is left.
func (c *Client) Find(ctx context.Context) (facts.ClusterID, error) {
	found, _, err := c.find(ctx)
	return found.id(), c.explain(ctx, err)
}

// find returns the configured cluster's records, and those of every cluster that the token can see.
func (c *Client) find(ctx context.Context) (found records, all []records, err error) {
	if all, err = c.listClusters(ctx); err != nil {
		return records{}, nil, err
	}
	var ids []string
	for _, r := range all {
		if id := r.id().ID; id == c.cluster || r.name() == c.cluster {
			found, ids = r, append(ids, id)
		}
	}
	switch {
	case len(ids) > 1:
		return records{}, all, spec.Problem{
			Code:    spec.CodeAmbiguous,
			Message: fmt.Sprintf("%d clusters in Rancher go by %q: %s", len(ids), c.cluster, few(ids)),
			Fix:     "set rancher.cluster to the id of the one that you mean, or rename the others",
		}
	case found.exist() && found.id().ID == "":
		return records{}, all, unreachable(fmt.Sprintf("cluster %q is so new that Rancher has not given it an id yet", c.cluster),
			"run the same command again in a moment")
	}
	return found, all, nil
}

// listClusters pairs every management record with its provisioning record.
func (c *Client) listClusters(ctx context.Context) ([]records, error) {
	managed, err := list(ctx, c, clustersPath, nil, every[management])
	if err != nil {
		return nil, err
	}
	// A token with no right to any provisioning record is told that there is no such type.
	provisioned, err := list(ctx, c, provisioningPath, nil, every[provisioning])
	if err != nil && !notFound(err) && !forbidden(err) {
		return nil, err
	}
	all := make([]records, len(managed))
	index := make(map[string]int, len(managed))
	for i, m := range managed {
		all[i].management, index[m.ID] = &m, i
	}
	for _, p := range provisioned {
		if i, paired := index[p.Status.ClusterName]; paired {
			all[i].provisioning = &p
		} else {
			all = append(all, records{provisioning: &p})
		}
	}
	return all, nil
}

// missing says that there is no such cluster, and which one may have been meant.
func (c *Client) missing(all []records) facts.Missing {
	m := facts.Missing{Kind: facts.MissingCluster, Name: c.cluster, Fix: "check the spec's name, rancher.cluster, rancher.url and the token",
		Message: fmt.Sprintf("Rancher at %s has no cluster %q that the token in %s can see", c.server, c.cluster, c.tokenSource)}
	distance := func(r records) int {
		wanted, name := strings.ToLower(c.cluster), strings.ToLower(r.name())
		if strings.Contains(name, wanted) {
			return 1
		}
		return min(levenshtein.Distance(wanted, name, nil), levenshtein.Distance(wanted, r.id().ID, nil))
	}
	if others := lists.Filter(all, func(r records) bool { return !r.local() }); len(others) > 0 {
		nearest := slices.MinFunc(others, func(a, b records) int { return cmp.Or(distance(a)-distance(b), cmp.Compare(a.name(), b.name())) })
		m.Fix += fmt.Sprintf("; the nearest name is %s (%s)", nearest.name(), nearest.id().ID)
		m.LooksLikeTypo = distance(nearest) <= 2
	}
	return m
}

// Clusters lists every cluster that the token can see, with Sundown's annotations.
func (c *Client) Clusters(ctx context.Context) ([]facts.ListedCluster, error) {
	all, err := c.listClusters(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	var clusters []facts.ListedCluster
	for _, r := range all {
		if r.management == nil {
			continue // it has no UID yet, or none any more
		}
		// A creation time that cannot be read stays zero, and such a cluster is never swept.
		created, _ := time.Parse(time.RFC3339, r.management.Created)
		management, provisioning := r.annotations()
		clusters = append(clusters, facts.ListedCluster{
			Name: r.name(), ID: r.management.ID, UID: r.management.UUID, Created: created,
			Local: r.local(), Protected: r.protected(),
			Expires: lists.Distinct(management.Expires, provisioning.Expires), TTL: lists.Distinct(management.TTL, provisioning.TTL),
		})
	}
	slices.SortFunc(clusters, func(a, b facts.ListedCluster) int { return cmp.Compare(a.ID, b.ID) })
	return clusters, nil
}
