package state

import (
	"bytes"
	"encoding/json"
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
		found = append(found, descend(map[string]any(a), strings.Split(path, "."))...)
	}
	return found
}

func (a Attributes) First(paths ...string) string {
	if found := a.all(paths...); len(found) > 0 {
		return found[0]
	}
	return ""
}

func descend(value any, path []string) []string {
	var found []string
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			found = append(found, descend(element, path)...)
		}
	case map[string]any:
		if len(path) > 0 {
			return descend(value[path[0]], path[1:])
		}
	default:
		if text := ScalarText(value); text != "" && len(path) == 0 {
			return []string{text}
		}
	}
	return found
}

func ScalarText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return ""
}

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
