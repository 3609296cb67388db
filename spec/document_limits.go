package spec

import (
	"fmt"

	"github.com/goccy/go-yaml/token"
)

const (
	maxSize    = 1 << 20
	maxDepth   = 16
	maxKeys    = 100
	maxKeySize = 256
	maxTokens  = 200_000
)

// checkShape refuses what no spec needs and the parser is slow on: its time
// grows with the square of the depth and of the keys in one section, and it
// copies a key for each value below it.
func checkShape(tokens token.Tokens) *Error {
	var open nesting
	for i, t := range tokens {
		open.step(t)
		var excess string
		switch {
		case i >= maxTokens:
			excess = fmt.Sprintf("the spec has more than %d keys, values and punctuation marks", maxTokens)
		case open.flow+len(open.blocks) > maxDepth:
			excess = fmt.Sprintf("the spec is nested more than %d levels deep", maxDepth)
		case len(open.blocks) > 0 && open.blocks[len(open.blocks)-1].keys > maxKeys:
			excess = fmt.Sprintf("a section has more than %d keys", maxKeys)
		case t.NextType() == token.MappingValueType && len(t.Value) > maxKeySize:
			excess = fmt.Sprintf("a key is longer than %d characters", maxKeySize)
		default:
			continue
		}
		return &Error{Line: t.Position.Line, Message: excess, Fix: "check that this is the right file"}
	}
	return nil
}

// nesting follows the brackets and the indented blocks that are open.
type nesting struct {
	flow   int
	blocks []block
}

type block struct{ column, keys int }

func (n *nesting) step(t *token.Token) {
	switch {
	case t.Type == token.SequenceStartType, t.Type == token.MappingStartType:
		n.flow++
	case t.Type == token.SequenceEndType, t.Type == token.MappingEndType:
		n.flow = max(n.flow-1, 0)
	case t.Type == token.SequenceEntryType:
		n.enter(t.Position.Column)
	case n.flow > 0:
	case t.Type == token.MappingKeyType, t.NextType() == token.MappingValueType:
		n.enter(t.Position.Column).keys++
	}
}

func (n *nesting) enter(column int) *block {
	for len(n.blocks) > 0 && n.blocks[len(n.blocks)-1].column > column {
		n.blocks = n.blocks[:len(n.blocks)-1]
	}
	if len(n.blocks) == 0 || n.blocks[len(n.blocks)-1].column < column {
		n.blocks = append(n.blocks, block{column: column})
	}
	return &n.blocks[len(n.blocks)-1]
}
