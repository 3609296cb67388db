package terraform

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
