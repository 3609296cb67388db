package terraform

import (
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// key tells an object from every other in a state or a plan.
type key struct{ address, deposed string }

// object is one resource instance, or what a replacement left of one.
type object struct {
	key
	addr  address.Address
	block string // the address without instance keys, as dependencies are recorded
	kind  string // the resource type
	attrs attributes
	// dependencies are blocks, and include the indirect ones.
	dependencies []string
	sensitive    [][]pathStep
	// tainted is set for one whose creation did not finish.
	tainted bool
}

func newObject(text, deposed, kind string, attrs attributes) (*object, error) {
	addr, err := address.Parse(text)
	return &object{key: key{addr.String(), deposed}, addr: addr, block: addr.Block().String(), kind: kind, attrs: attrs}, err
}

// kindOf returns the resource type in an address, or "" if it has none.
func kindOf(text string) string {
	a, _ := address.Parse(text)
	kind, _, _ := strings.Cut(a.Resource.Name, ".")
	return kind
}

// resource is the address of the object and its siblings in one module instance.
func (o *object) resource() string {
	return address.Address{Modules: o.addr.Modules, Resource: address.Step{Name: o.addr.Resource.Name}}.String()
}

// dependsOn reports whether destroying other makes Terraform destroy o. It knows dependencies only
// by block, except that it keeps the instances of one module apart.
func (o *object) dependsOn(other *object) bool {
	if !slices.Contains(o.dependencies, other.block) {
		return false
	}
	sameModule := slices.EqualFunc(o.addr.Modules, other.addr.Modules, func(a, b address.Step) bool { return a.Name == b.Name })
	return !sameModule || slices.Equal(o.addr.Modules, other.addr.Modules)
}

// addresses are sorted, and each comes once.
func addresses(objects []*object) []string {
	list := lists.Map(objects, func(o *object) string { return o.address })
	slices.Sort(list)
	return slices.Compact(list)
}

func keysOf(objects []*object) map[key]bool {
	keys := map[key]bool{}
	for _, o := range objects {
		keys[o.key] = true
	}
	return keys
}
