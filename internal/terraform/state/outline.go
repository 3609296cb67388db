package state

import (
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// Outline is what the configuration says about each block and a state does not record. The zero value knows no block.
type Outline struct {
	// References are those in each block, outside its count or for_each.
	References map[string][]Reference
	// Optional are the blocks whose count only turns them on or off.
	Optional map[string]bool
	// Forgotten are the blocks that Terraform is told to forget, and not to destroy.
	Forgotten []address.Address
}

// Reference is an expression such as aws_subnet.main[0].id or count.index.
type Reference struct {
	// Name is its first two words.
	Name string
	// ConstantKey is set if a literal instance key follows them.
	ConstantKey bool
}

// Forgets reports whether a removed block says not to destroy a.
func (l Outline) Forgets(a address.Address) bool {
	return slices.ContainsFunc(l.Forgotten, func(block address.Address) bool { return block.Covers(a.Block()) })
}

// instanceKeys returns the keys that tell a from its siblings, unquoted, and the address that ends in the last of them.
func (l Outline) instanceKeys(a address.Address) (keys []string, keyed address.Address) {
	for _, level := range a.Levels() {
		if level.Key != "" && !l.Optional[level.All.Block().String()] {
			keys, keyed = append(keys, strings.Trim(level.Key, `"`)), level.Instance
		}
	}
	return keys, keyed
}

// uniform reports whether the block is known to make every instance alike, so that none is for one node.
func (l Outline) uniform(block address.Address) bool {
	references, declared := l.References[block.String()]
	return declared && !slices.ContainsFunc(references, func(r Reference) bool {
		root, _, _ := strings.Cut(r.Name, ".")
		return root == "count" || root == "each"
	})
}

// referencesTo returns the references in one block to a resource of its own module.
func (l Outline) referencesTo(from, to string) []Reference {
	names := strings.SplitAfter(from, ".")
	module := strings.Join(names[:max(len(names)-2, 0)], "")
	return lists.Filter(l.References[from], func(r Reference) bool { return module+r.Name == to })
}

// sharesOneInstance reports whether every instance of from is given one and the same instance of to, as by network[0].
func (l Outline) sharesOneInstance(from, to string) bool {
	return !l.Optional[to] && slices.ContainsFunc(l.referencesTo(from, to), func(r Reference) bool { return r.ConstantKey })
}
