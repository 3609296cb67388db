package state

import (
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/lists"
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
		if rc.Type == RKEType && rc.Mode == tfjson.ManagedResourceMode && rc.Change != nil && rc.Change.After != nil {
			b := Block{Address: rc.Address}
			b.values, _ = rc.Change.After.(map[string]any)
			b.unknown, _ = rc.Change.AfterUnknown.(map[string]any)
			found = append(found, b)
		}
	}
	return found
}

// Block is a resource in a state or a plan, or a block inside one. It holds secrets.
type Block struct {
	// Address is that of the resource. It is empty in the zero Block.
	Address string
	values  Attributes
	// unknown marks what a plan leaves for the apply to find out.
	unknown Attributes
}

// Text returns a text or a number, or "" for one that is unset or unknown.
func (b Block) Text(name string) string { return ScalarText(b.values[name]) }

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
