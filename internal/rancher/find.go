package rancher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agext/levenshtein"

	"github.com/sundown/sundown/internal/expiry"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// Find returns the identity of the cluster that has the configured name or id
// now, or zero if there is none. The UID is empty if only the provisioning record is left.
func (c *Client) Find(ctx context.Context) (plan.ClusterID, error) {
	found, _, err := c.find(ctx)
	return found.id(), c.explain(ctx, err)
}

// find returns the configured cluster's records, and those of every cluster that the token can see.
func (c *Client) find(ctx context.Context) (found records, all []records, err error) {
	if all, err = c.catalogue(ctx); err != nil {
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

// catalogue pairs every management record with its provisioning record.
func (c *Client) catalogue(ctx context.Context) ([]records, error) {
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

// missing says that there is no such cluster. A mistyped name must not pass for a finished teardown.
func (c *Client) missing(all []records) string {
	note := fmt.Sprintf("Rancher has no cluster %q that this token can see", c.cluster)
	var names []string
	for _, r := range all {
		if similar(c.cluster, r.name()) || similar(c.cluster, r.id().ID) {
			names = append(names, fmt.Sprintf("%s (%s)", r.name(), r.id().ID))
		}
	}
	if len(names) == 0 {
		return note
	}
	slices.Sort(names)
	return note + "; it does have " + few(names)
}

func similar(wanted, name string) bool {
	wanted, name = strings.ToLower(wanted), strings.ToLower(name)
	return strings.Contains(name, wanted) || levenshtein.Distance(wanted, name, nil) <= 2
}

// Clusters lists every cluster that the token can see, with Sundown's annotations.
func (c *Client) Clusters(ctx context.Context) ([]expiry.Cluster, error) {
	all, err := c.catalogue(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	var clusters []expiry.Cluster
	for _, r := range all {
		if r.management == nil {
			continue // it has no UID yet, or none any more
		}
		// A creation time that cannot be read stays zero, and such a cluster is never swept.
		created, _ := time.Parse(time.RFC3339, r.management.Created)
		management, provisioning := r.tags()
		clusters = append(clusters, expiry.Cluster{
			Name: r.name(), ID: r.management.ID, UID: r.management.UUID, Created: created,
			Local: r.local(), Protected: r.protected(),
			Expires: lists.Distinct(management.Expires, provisioning.Expires),
		})
	}
	slices.SortFunc(clusters, func(a, b expiry.Cluster) int { return cmp.Compare(a.ID, b.ID) })
	return clusters, nil
}
