package spec

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// resolve returns the value behind an alias, or nil after a mistake.
func (c *checker) resolve(node *yaml.Node, key string) *yaml.Node {
	node = cmp.Or(node.Alias, node)
	if node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		c.fail(key, "has a YAML tag", "write the value itself, in quotes if it starts with !")
		return nil
	}
	return node
}

// decode fills a value from a syntax tree, by its json tags. The library's own decoder
// quotes the file in its errors, does not name the key, and minds letter case.
func (c *checker) decode(node *yaml.Node, into reflect.Value, key string) {
	if node = c.resolve(node, key); node == nil {
		return
	}
	if node.Tag == "!!null" {
		c.fail(key, "is empty", fixEmpty)
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	_, isText := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr())
	switch {
	case into.Kind() == reflect.Struct && !isText:
		c.section(node, into, key)
	case into.Kind() == reflect.Slice:
		c.list(node, into, key)
	default:
		c.scalar(node, into, key)
	}
}

const fixEmpty = "fill it in, or remove it"

func (c *checker) list(node *yaml.Node, into reflect.Value, key string) {
	if node.Kind != yaml.SequenceNode {
		c.fail(key, "must be a list", `put each item on a line of its own, after "- "`)
		return
	}
	for i, value := range node.Content {
		c.lines[item(key, i)] = value.Line
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		c.decode(value, into.Index(i), item(key, i))
	}
}

// scalar goes by the text as it was typed and by the field's type, so quotes
// and YAML's own guess at a type make no difference.
func (c *checker) scalar(node *yaml.Node, into reflect.Value, key string) {
	if node.Kind != yaml.ScalarNode {
		c.fail(key, "must be a single value", "write one value, in quotes if it holds any of : [ ] { }")
		return
	}
	text := strings.TrimSpace(node.Value)
	line := text
	if into.Type() == reflect.TypeFor[Command]() {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		line = strings.NewReplacer("\n", " ", "\t", " ").Replace(text)
	}
	if text == "" {
		c.fail(key, "is empty", fixEmpty)
	} else if c.oneLine(key, line) {
		c.set(text, into, key)
	}
}

func (c *checker) set(text string, into reflect.Value, key string) {
	switch field := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		if err := field.UnmarshalText([]byte(text)); err != nil {
			cause := Error{Message: "not in the expected form", Fix: "see the key's description in docs/spec.md"}
			errors.As(err, &cause)
			c.fail(key, "is wrong: "+cause.Message, cause.Fix)
		}
	case *bool:
		var known bool
		if *field, known = booleans[strings.ToLower(text)]; !known {
			c.fail(key, "is neither true nor false", "write true or false")
		}
	case *int:
		var err error
		if *field, err = strconv.Atoi(strings.TrimSuffix(text, ".0")); err != nil {
			c.fail(key, "is not a whole number", "write it in digits only")
		}
	case enum:
		into.SetString(strings.ToLower(text))
	default:
		into.SetString(text)
	}
}

var booleans = map[string]bool{
	"true": true, "yes": true, "y": true, "on": true,
	"false": false, "no": false, "n": false, "off": false,
}

func item(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i) }

func child(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }
