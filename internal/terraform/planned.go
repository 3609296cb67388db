package terraform

import (
	"context"
	"errors"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/spec"
)

// PlannedRKEs returns the address of each rke_cluster that a plan makes or keeps.
func PlannedRKEs(saved *tfjson.Plan) []string {
	var found []string
	for _, rc := range saved.ResourceChanges {
		if rc.Type == rkeType && rc.Mode == tfjson.ManagedResourceMode && rc.Change.After != nil {
			found = append(found, rc.Address)
		}
	}
	return found
}

// PlannedRKE returns the rke_cluster that a plan makes or keeps, or the zero
// Block. Where there are several, resource must name one.
func PlannedRKE(p *tfjson.Plan, resource string) (Block, error) {
	var groups [][]*object
	blocks := map[string]Block{}
	for _, r := range p.ResourceChanges {
		if r.Type != rkeType || r.Mode != tfjson.ManagedResourceMode || r.Change == nil || r.Change.After == nil {
			continue
		}
		b := Block{Address: r.Address}
		b.values, _ = r.Change.After.(map[string]any)
		b.unknown, _ = r.Change.AfterUnknown.(map[string]any)
		groups, blocks[r.Address] = append(groups, []*object{{key: key{address: r.Address}}}), b
	}
	chosen, err := chooseCluster(groups, resource)
	if len(chosen) == 0 {
		return Block{}, err
	}
	return blocks[chosen[0].address], nil
}

// PlanRKE returns the plan that `terraform apply` would make, and changes nothing.
// It returns nil unless the configuration declares an rke_cluster, and resource is empty or one.
func PlanRKE(ctx context.Context, cfg spec.Terraform, resource string) (_ *tfjson.Plan, err error) {
	m, err := locate(cfg, spec.CodeTerraformPlan, quiet)
	if err != nil || !m.config.declaresRKE() || resource != "" && !isRKE(resource) {
		return nil, err
	}
	if err := m.claimSoon(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.private.release()) }()
	if _, err := m.open(ctx); err != nil {
		return nil, err
	}
	m.ordinary = true
	return m.save(ctx, m.home, nil)
}

func (c *config) declaresRKE() bool {
	for name := range c.declared {
		if isRKE(name) {
			return true
		}
	}
	return false
}

func isRKE(text string) bool {
	a, err := address.Parse(text)
	return err == nil && strings.HasPrefix(a.Resource.Name, rkeType+".")
}
