package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
)

// state is a Terraform state. It holds secrets.
type state struct {
	raw     []byte
	lineage string
	serial  uint64
	// objects are the managed ones; sources are what data sources last read.
	objects, sources []*object
	byKey            map[key]*object
	outputs          map[string]stateOutput
}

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
}

type stateOutput struct {
	Value     any
	Sensitive bool
}

type pathStep struct{ Value any }

type stateFile struct {
	Version   int
	Serial    uint64
	Lineage   string
	Outputs   map[string]stateOutput
	Resources []stateResource
}

type stateResource struct {
	Module, Mode, Type, Name string
	Instances                []stateInstance
}

type stateInstance struct {
	IndexKey     any `json:"index_key"`
	Deposed      string
	Attributes   attributes
	Dependencies []string
	Sensitive    [][]pathStep `json:"sensitive_attributes"`
}

func parseState(raw []byte) (*state, error) {
	s := &state{raw: raw, byKey: map[key]*object{}}
	if len(bytes.TrimSpace(raw)) == 0 {
		return s, nil
	}
	var file stateFile
	if err := decode(raw, &file); err != nil || file.Version != 4 {
		return nil, misconfigured("Set terraform.binary to Terraform or OpenTofu itself, not to a wrapper that adds to its output.",
			"what Terraform printed is not a state of version 4")
	}
	if file.Serial == 0 && len(file.Resources) == 0 {
		return s, nil // never written: its lineage was made up just now
	}
	s.lineage, s.serial, s.outputs = file.Lineage, file.Serial, file.Outputs
	for _, resource := range file.Resources {
		for _, instance := range resource.Instances {
			if err := s.add(resource, instance); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *state) add(r stateResource, i stateInstance) error {
	i.Attributes.unwrap()
	o, err := newObject(r.address(i), i.Deposed, r.Type, i.Attributes)
	if err != nil {
		return err
	}
	o.dependencies, o.sensitive = i.Dependencies, i.Sensitive
	if r.Mode == "data" {
		s.sources = append(s.sources, o)
		return nil
	}
	s.objects, s.byKey[o.key] = append(s.objects, o), o
	return nil
}

func newObject(text, deposed, kind string, attrs attributes) (*object, error) {
	addr, err := address.Parse(text)
	return &object{key: key{addr.String(), deposed}, addr: addr, block: addr.Block().String(), kind: kind, attrs: attrs}, err
}

func (r stateResource) address(i stateInstance) string {
	step := address.Step{Name: r.Type + "." + r.Name, Key: scalar(i.IndexKey)}
	if text, ok := i.IndexKey.(string); ok {
		step.Key = address.Quote(text)
	}
	if r.Mode == "data" {
		step.Name = "data." + step.Name
	}
	return strings.TrimPrefix(r.Module+"."+step.String(), ".")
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

// fields is a JSON object that is written back as it was read, whatever Terraform adds to the format.
type fields map[string]json.RawMessage

// rewrite returns the state with the next serial, and with the managed objects for which edit returns true.
func (s *state) rewrite(edit func(key, fields) bool) ([]byte, error) {
	var (
		typed stateFile
		whole fields
		parts struct{ Resources []fields }
	)
	for _, into := range []any{&typed, &whole, &parts} {
		if err := decode(s.raw, into); err != nil {
			return nil, err
		}
	}
	resources := []fields{}
	for i, resource := range parts.Resources {
		left, err := rewriteInstances(typed.Resources[i], resource, edit)
		if err != nil {
			return nil, err
		}
		if left > 0 {
			resources = append(resources, resource)
		}
	}
	whole["serial"] = fmt.Append(nil, s.serial+1)
	if err := whole.set("resources", resources); err != nil {
		return nil, err
	}
	return json.Marshal(whole)
}

func rewriteInstances(typed stateResource, resource fields, edit func(key, fields) bool) (left int, err error) {
	var instances, kept []fields
	if err := decode(resource["instances"], &instances); err != nil {
		return 0, err
	}
	for i, instance := range typed.Instances {
		o, err := newObject(typed.address(instance), instance.Deposed, typed.Type, nil)
		if err != nil {
			return 0, err
		}
		if typed.Mode == "data" || edit(o.key, instances[i]) {
			kept = append(kept, instances[i])
		}
	}
	return len(kept), resource.set("instances", kept)
}

func (f fields) set(name string, list []fields) (err error) {
	f[name], err = json.Marshal(list)
	return err
}

func filter(objects []*object, keep func(*object) bool) []*object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return !keep(o) })
}

// addresses are sorted, and each comes once.
func addresses(objects []*object) []string {
	var list []string
	for _, o := range objects {
		list = append(list, o.address)
	}
	slices.Sort(list)
	return slices.Compact(list)
}
