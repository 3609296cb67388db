package terraform

import (
	"context"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// PlannedRKEs returns the address of each rke_cluster that a plan makes or keeps.
func PlannedRKEs(saved *tfjson.Plan) []string {
	return lists.Map(plannedRKEs(saved), func(b Block) string { return b.Address })
}

// PlannedRKE returns the rke_cluster that a plan makes or keeps, or the zero
// Block. Where there are several, resource must name one.
func PlannedRKE(saved *tfjson.Plan, resource string) (Block, error) {
	return chooseCluster(plannedRKEs(saved), resource, func(b Block) []string { return []string{b.Address} })
}

func plannedRKEs(saved *tfjson.Plan) []Block {
	var found []Block
	for _, rc := range saved.ResourceChanges {
		if rc.Type == rkeType && rc.Mode == tfjson.ManagedResourceMode && rc.Change != nil && rc.Change.After != nil {
			b := Block{Address: rc.Address}
			b.values, _ = rc.Change.After.(map[string]any)
			b.unknown, _ = rc.Change.AfterUnknown.(map[string]any)
			found = append(found, b)
		}
	}
	return found
}

// PlanRKE returns the plan that `terraform apply` would make, and changes nothing.
// It returns nil unless the configuration declares an rke_cluster, and resource is empty or one.
func PlanRKE(ctx context.Context, cfg spec.Terraform, resource string) (saved *tfjson.Plan, err error) {
	m, err := locate(cfg, spec.CodeTerraformPlan, quiet)
	if err != nil || !m.config.declaresRKE() || resource != "" && !isRKE(resource) {
		return nil, err
	}
	m.ordinary = true
	err = m.hold(ctx, claimSoon, func(*state) (err error) {
		saved, err = m.savePlan(ctx, m.home, nil)
		return err
	})
	return saved, err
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

// Block is a resource in a state or a plan, or a block inside one. It holds secrets.
type Block struct {
	// Address is that of the resource. It is empty in the zero Block.
	Address string
	values  attributes
	// unknown marks what a plan leaves for the apply to find out.
	unknown attributes
}

// Text returns a text or a number, or "" for one that is unset or unknown.
func (b Block) Text(name string) string { return scalar(b.values[name]) }

// Flag reports whether an attribute is true.
func (b Block) Flag(name string) bool { return b.values[name] == true }

// Unknown reports whether only an apply will tell an attribute's value.
func (b Block) Unknown(name string) bool { return b.unknown[name] == true }

// Blocks returns the nested blocks of a name.
func (b Block) Blocks(name string) []Block {
	values, _ := b.values[name].([]any)
	marks, _ := b.unknown[name].([]any)
	blocks := make([]Block, len(values))
	for i, value := range values {
		blocks[i].Address = b.Address
		blocks[i].values, _ = value.(map[string]any)
		if i < len(marks) {
			blocks[i].unknown, _ = marks[i].(map[string]any)
		}
	}
	return blocks
}
