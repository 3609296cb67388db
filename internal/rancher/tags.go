package rancher

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/expiry"
	"github.com/sundown/sundown/spec"
)

// tags are Sundown's annotations, on either of a cluster's records.
type tags struct {
	Expires string  `json:"sundown/expires"`
	Protect *string `json:"sundown/protect"`
}

// protects takes whatever is not a clear no for a yes.
func (t tags) protects() bool {
	return t.Protect != nil && !slices.Contains([]string{"false", "no", "n", "off"}, strings.ToLower(strings.TrimSpace(*t.Protect)))
}

func (r records) tags() (management, provisioning tags) {
	if r.management != nil {
		management = r.management.Annotations.tags
	}
	if r.provisioning != nil {
		provisioning = r.provisioning.Metadata.Annotations.tags
	}
	return management, provisioning
}

func (r records) protected() bool {
	management, provisioning := r.tags()
	return management.protects() || provisioning.protects()
}

func checkUnprotected(r records) error {
	if !r.protected() {
		return nil
	}
	return spec.Problem{Code: spec.CodeProtected,
		Message: fmt.Sprintf("cluster %q is protected in Rancher", r.name()),
		Fix:     "if it is to go, remove its annotation sundown/protect"}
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
			Expires: slices.DeleteFunc([]string{management.Expires, provisioning.Expires}, func(text string) bool { return text == "" }),
		})
	}
	slices.SortFunc(clusters, func(a, b expiry.Cluster) int { return cmp.Compare(a.ID, b.ID) })
	return clusters, nil
}
