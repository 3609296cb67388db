package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Attributes are a resource's values. Only its provider knows their shape.
type Attributes map[string]any

// DecodeJSON keeps numbers as they were written, since some are ids.
func DecodeJSON(raw []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// all returns the texts and numbers at dotted paths, going through every element of a list on the way.
func (a Attributes) all(paths ...string) []string {
	var found []string
	for _, path := range paths {
		wanted := strings.Split(path, ".")
		Walk(a[wanted[0]], nil, func(keys []string, text string) {
			if slices.Equal(keys, wanted[1:]) {
				found = append(found, text)
			}
		})
	}
	return found
}

// First returns the first text or number at the paths, or "" if there is none.
func (a Attributes) First(paths ...string) string { return cmp.Or(a.all(paths...)...) }

// ScalarText returns a decoded string or number as text, and "" for anything else.
func ScalarText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return ""
}

func (a Attributes) walk(visit func(keys []string, text string)) { Walk(map[string]any(a), nil, visit) }

// Walk visits every text and number inside value, with the keys that lead to it.
func Walk(value any, keys []string, visit func(keys []string, text string)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			Walk(element, keys, visit)
		}
	case map[string]any:
		for key, element := range value {
			Walk(element, append(keys, key), visit)
		}
	default:
		if text := ScalarText(value); text != "" {
			visit(keys, text)
		}
	}
}

// unwrapDynamic strips the {"value", "type"} pairs in which a state holds attributes of no fixed type.
// A plan shows them bare, and both must read alike.
func (a Attributes) unwrapDynamic() {
	for name, value := range a {
		if pair, ok := value.(map[string]any); ok && len(pair) == 2 && pair["type"] != nil && pair["value"] != nil {
			a[name] = pair["value"]
		}
	}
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
