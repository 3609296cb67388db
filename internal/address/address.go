// Package address parses Terraform addresses and says which covers which.
package address

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/sundown/sundown/internal/lists"
)

// maxLength is far above any real address. It bounds the parser's work.
const maxLength = 4096

// Address names a module, a resource, or one instance of either.
type Address struct {
	// Modules is the path from the root module.
	Modules []Step
	// Resource is zero in a module's address. Its name is TYPE.NAME or data.TYPE.NAME.
	Resource Step
}

// Step is a module call or a resource.
type Step struct {
	Name string
	// Key is the instance key as it stands between the brackets, 2 or "a". Empty means none.
	Key string
}

// Parse reads an address as -target takes it.
func Parse(text string) (Address, error) {
	if len(text) > maxLength {
		return Address{}, fmt.Errorf("a Terraform address has at most %d characters", maxLength)
	}
	a, err := parse(strings.TrimSpace(text))
	if err != nil {
		return Address{}, fmt.Errorf("%q is not a Terraform address: %w", text, err)
	}
	return a, nil
}

// ParseAll returns those of the texts that are addresses, and the error for the first that is not.
func ParseAll(texts ...string) (addresses []Address, first error) {
	for _, text := range texts {
		a, err := Parse(text)
		if first = cmp.Or(first, err); err == nil {
			addresses = append(addresses, a)
		}
	}
	return addresses, first
}

var errShape = errors.New(`write it like module.nodes, aws_instance.node[0] or aws_instance.node["a"]`)

func parse(text string) (Address, error) {
	steps, err := split(text)
	if err != nil {
		return Address{}, err
	}
	var a Address
	for len(steps) >= 2 && steps[0] == (Step{Name: "module"}) {
		a.Modules, steps = append(a.Modules, steps[1]), steps[2:]
	}
	if len(steps) == 0 {
		return a, nil
	}
	prefix := ""
	if steps[0] == (Step{Name: "data"}) {
		prefix, steps = "data.", steps[1:]
	}
	if len(steps) != 2 || steps[0].Key != "" {
		return Address{}, errShape
	}
	a.Resource = Step{Name: prefix + steps[0].Name + "." + steps[1].Name, Key: steps[1].Key}
	return a, nil
}

// split cuts text at its dots, leaving each key with the name before it.
func split(text string) ([]Step, error) {
	traversal, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, errShape
	}
	var steps []Step
	for _, part := range traversal {
		switch part := part.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, Step{Name: part.Name})
		case hcl.TraverseAttr:
			steps = append(steps, Step{Name: part.Name})
		case hcl.TraverseIndex:
			last := &steps[len(steps)-1]
			key, ok := keyText(part.Key)
			if !ok || last.Key != "" {
				return nil, errShape
			}
			last.Key = key
		}
	}
	return steps, nil
}

func keyText(key cty.Value) (string, bool) {
	if key.Type() == cty.String {
		return Quote(key.AsString()), true
	}
	n, accuracy := key.AsBigFloat().Int64()
	return strconv.FormatInt(n, 10), accuracy == big.Exact
}

// Quote turns a for_each key into a Step's Key.
func Quote(key string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes())
}

func (s Step) String() string {
	if s.Key == "" {
		return s.Name
	}
	return s.Name + "[" + s.Key + "]"
}

// String returns the address as Terraform prints it.
func (a Address) String() string {
	var parts []string
	for _, m := range a.Modules {
		parts = append(parts, "module."+m.String())
	}
	if a.Resource.Name != "" {
		parts = append(parts, a.Resource.String())
	}
	return strings.Join(parts, ".")
}

// Block returns the address without its keys: the block that declares it.
func (a Address) Block() Address {
	block := Address{Resource: Step{Name: a.Resource.Name}}
	for _, m := range a.Modules {
		block.Modules = append(block.Modules, Step{Name: m.Name})
	}
	return block
}

// Type returns the resource type. It is "data" for a data source, and "" for a module.
func (a Address) Type() string {
	name, _, _ := strings.Cut(a.Resource.Name, ".")
	return name
}

// Level is one module or resource on the path to an address.
type Level struct {
	// All is its address without its own key, and Instance is with that key, if it has one.
	All, Instance Address
	Key           string
}

// Levels returns the modules around a, outermost first, and then its resource.
func (a Address) Levels() []Level {
	var levels []Level
	for i, m := range a.Modules {
		levels = append(levels, Level{Address{Modules: append(a.Modules[:i:i], Step{Name: m.Name})}, Address{Modules: a.Modules[:i+1]}, m.Key})
	}
	if a.Resource.Name != "" {
		levels = append(levels, Level{Address{a.Modules, Step{Name: a.Resource.Name}}, a, a.Resource.Key})
	}
	return levels
}

// Enclosing returns every address that covers a, from the widest to a itself.
func (a Address) Enclosing() []string {
	var all []string
	for _, level := range a.Levels() {
		all = append(all, level.All.String(), level.Instance.String())
	}
	return all
}

// Keys returns the instance keys in the address, outermost first.
func (a Address) Keys() []string {
	keys := lists.Map(a.Modules, func(m Step) string { return m.Key })
	return lists.Filter(append(keys, a.Resource.Key), func(key string) bool { return key != "" })
}
