package spec

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/ast"
)

// decoder fills a struct from a syntax tree, by its json tags. The library's
// own decoder stops at the first mistake, quotes the source, and turns
// "name: 007" into 7.
type decoder struct {
	checker
	aliases aliases
	// budget is how many more bytes aliases may expand to.
	budget int
}

func newDecoder(root ast.Node) *decoder {
	d := &decoder{
		checker: checker{lines: map[string]int{"": 1}},
		aliases: aliases{anchors: map[string]ast.Node{}, targets: map[*ast.AliasNode]ast.Node{}},
		budget:  maxSize,
	}
	ast.Walk(d.aliases, root)
	return d
}

// aliases pairs each alias with the last anchor of its name before it.
type aliases struct {
	anchors map[string]ast.Node
	targets map[*ast.AliasNode]ast.Node
}

func (a aliases) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.AnchorNode:
		// The value comes first, so that it cannot contain itself.
		ast.Walk(a, n.Value)
		a.anchors[n.Name.GetToken().Value] = n.Value
		return nil
	case *ast.AliasNode:
		a.targets[n] = a.anchors[n.Value.GetToken().Value]
	}
	return a
}

// resolve returns the value behind anchors, aliases and !!str, or nil after a mistake.
func (d *decoder) resolve(node ast.Node, key string) ast.Node {
	// No value counts for less than this, so that a spec of empty ones runs out too.
	const overhead = 4
	for node != nil {
		if d.budget -= len(node.GetToken().Value) + overhead; d.budget < 0 {
			return nil
		}
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.AliasNode:
			node = d.aliases.targets[n]
		case *ast.LiteralNode:
			node = n.Value
		case *ast.TagNode:
			if n.Start.Value != "!!str" {
				d.fail(key, "has a YAML tag", "write the value itself, in quotes if it starts with !")
				return nil
			}
			node = n.Value
		default:
			return node
		}
	}
	d.fail(key, "refers to an anchor that is not defined above it", "define the anchor first, or quote a value that starts with *")
	return nil
}

func (d *decoder) decode(node ast.Node, into reflect.Value, key string) {
	if node = d.resolve(node, key); node == nil {
		return
	}
	if node.Type() == ast.NullType {
		d.fail(key, "is empty", fixEmpty)
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	_, isText := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr())
	switch {
	case into.Kind() == reflect.Struct && !isText:
		d.section(node, into, key)
	case into.Kind() == reflect.Slice:
		d.list(node, into, key)
	default:
		d.scalar(node, into, key)
	}
}

const fixEmpty = "fill it in, or remove it"

func (d *decoder) list(node ast.Node, into reflect.Value, key string) {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		d.fail(key, "must be a list", `put each item on a line of its own, after "- "`)
		return
	}
	for i, value := range list.Values {
		d.lines[item(key, i)] = lineOf(value)
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		d.decode(value, into.Index(i), item(key, i))
	}
}

// scalar goes by the text as it was typed and by the field's type, so quotes
// and YAML's own guess at a type make no difference.
func (d *decoder) scalar(node ast.Node, into reflect.Value, key string) {
	if _, ok := node.(ast.ScalarNode); !ok {
		d.fail(key, "must be a single value", "write one value, in quotes if it holds any of : [ ] { }")
		return
	}
	text := strings.TrimSpace(node.GetToken().Value)
	line := text
	if into.Type() == reflect.TypeFor[Command]() {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		line = strings.NewReplacer("\n", " ", "\t", " ").Replace(text)
	}
	switch {
	case text == "":
		d.fail(key, "is empty", fixEmpty)
	case strings.ContainsFunc(line, unicode.IsControl):
		d.fail(key, "holds several lines or a control character", "write it on one line; name a file by its path, and never paste its contents")
	case strings.ContainsRune(text, unicode.ReplacementChar):
		d.fail(key, "is not valid UTF-8", "save the spec as UTF-8")
	default:
		d.set(text, into, key)
	}
}

func (d *decoder) set(text string, into reflect.Value, key string) {
	switch field := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		if err := field.UnmarshalText([]byte(text)); err != nil {
			cause := Error{Message: "not in the expected form", Fix: "see the key's description in docs/spec.md"}
			errors.As(err, &cause)
			d.fail(key, "is wrong: "+cause.Message, cause.Fix)
		}
	case *bool:
		var known bool
		if *field, known = booleans[strings.ToLower(text)]; !known {
			d.fail(key, "is neither true nor false", "write true or false")
		}
	case *int:
		var err error
		if *field, err = strconv.Atoi(strings.TrimSuffix(text, ".0")); err != nil {
			d.fail(key, "is not a whole number", "write it in digits only")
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

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

func item(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i) }

func child(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }
