package rancher

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// annotations are Sundown's annotations, on either of a cluster's records.
type annotations struct {
	Expires string  `json:"sundown/expires"`
	TTL     string  `json:"sundown/ttl"`
	Protect *string `json:"sundown/protect"`
}

// protects treats every value as true, unless it clearly means false.
func (t annotations) protects() bool {
	return t.Protect != nil && !slices.Contains([]string{"false", "no", "n", "off"}, strings.ToLower(strings.TrimSpace(*t.Protect)))
}

func (r records) annotations() (management, provisioning annotations) {
	if r.management != nil {
		management = r.management.Annotations.annotations
	}
	if r.provisioning != nil {
		provisioning = r.provisioning.Metadata.Annotations.annotations
	}
	return management, provisioning
}

func (r records) protected() bool {
	management, provisioning := r.annotations()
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

// CheckUnprotected fails if that very cluster has the annotation sundown/protect.
func (c *Client) CheckUnprotected(ctx context.Context, id facts.ClusterID) error {
	found, _, _, err := c.fetchRecords(ctx, id)
	if err != nil {
		return c.explain(ctx, err)
	}
	return checkUnprotected(found)
}
