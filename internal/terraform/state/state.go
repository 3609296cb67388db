// Package state models a Terraform state: its machines and clusters, which resources belong to which
// machine, and what a spec selects for a destroy. It runs no program and reads no file.
package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// State is a Terraform state. It holds secrets.
type State struct {
	Raw     []byte
	Lineage string
	Serial  uint64
	// Instances are the managed resources, and DataSources hold what was last read.
	Instances, DataSources []*Instance
	ByKey                  map[Key]*Instance
	outputs                map[string]stateOutput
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
	Module, Mode, Type, Name, Provider string
	Instances                          []stateInstance
}

type stateInstance struct {
	Status       string
	IndexKey     any `json:"index_key"`
	Deposed      string
	Provider     string // OpenTofu has it here for a provider with for_each
	Attributes   Attributes
	Dependencies []string
	Sensitive    [][]pathStep `json:"sensitive_attributes"`
}

// Parse reads a state file. An empty one gives a state that was never written.
func Parse(raw []byte) (*State, error) {
	s := &State{Raw: raw, ByKey: map[Key]*Instance{}}
	if len(bytes.TrimSpace(raw)) == 0 {
		return s, nil
	}
	var file stateFile
	if err := DecodeJSON(raw, &file); err != nil || file.Version != 4 {
		return nil, fault.New(spec.CodeTerraformConfig, "set terraform.binary to Terraform or OpenTofu itself, not to a wrapper that adds to its output",
			"what Terraform printed is not a state of version 4")
	}
	if file.Serial == 0 && len(file.Resources) == 0 {
		return s, nil // never written: its lineage was made up just now
	}
	s.Lineage, s.Serial, s.outputs = file.Lineage, file.Serial, file.Outputs
	for _, resource := range file.Resources {
		for _, instance := range resource.Instances {
			if err := s.add(resource, instance); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// providerSource shortens module.m.provider["example.com/hashicorp/aws"].west to module.m.aws.west.
var providerSource = regexp.MustCompile(`provider\["[^"]*/([^"]*)"\]`)

func (s *State) add(r stateResource, i stateInstance) error {
	i.Attributes.unwrapDynamic()
	o, err := NewInstance(r.address(i), i.Deposed, r.Type, i.Attributes)
	if err != nil {
		return err
	}
	o.Dependencies, o.sensitive, o.Tainted = i.Dependencies, i.Sensitive, i.Status == "tainted"
	if name := providerSource.ReplaceAllString(cmp.Or(i.Provider, r.Provider), "$1"); name != facts.ProviderOf(o.Address) {
		o.Provider = name
	}
	if r.Mode == "data" {
		s.DataSources = append(s.DataSources, o)
		return nil
	}
	s.Instances, s.ByKey[o.Key] = append(s.Instances, o), o
	return nil
}

func (r stateResource) address(i stateInstance) string {
	step := address.Step{Name: r.Type + "." + r.Name, Key: ScalarText(i.IndexKey)}
	if text, ok := i.IndexKey.(string); ok {
		step.Key = address.Quote(text)
	}
	if r.Mode == "data" {
		step.Name = "data." + step.Name
	}
	return strings.TrimPrefix(r.Module+"."+step.String(), ".")
}

// NeverWritten reports whether the state never held anything. A remote backend writes an empty one, once, for each new workspace.
func (s *State) NeverWritten() bool { return s.Lineage == "" || s.Serial <= 1 && len(s.Instances) == 0 }

// Contains reports whether the pattern covers anything in the state.
func (s *State) Contains(pattern address.Address) bool {
	covered := func(o *Instance) bool { return pattern.Covers(o.Addr) }
	return slices.ContainsFunc(s.Instances, covered) || slices.ContainsFunc(s.DataSources, covered)
}

// CheckLineage refuses a state other than the approved one.
func (s *State) CheckLineage(approved string) error {
	if s.Lineage == approved {
		return nil
	}
	return fault.New(spec.CodeIdentityChanged, FixChanged,
		"this is not the Terraform state that was approved: its lineage is %q, not %q", s.Lineage, approved)
}

// FixChanged is the fix for a state or a resource that is not the approved one.
const FixChanged = "find out why; to go on with what is there now, cancel this run and start a new one"

// fields is a JSON object that is written back as it was read, whatever Terraform adds to the format.
type fields map[string]json.RawMessage

// Without returns the next version of the state file, which lacks the instances.
func (s *State) Without(instances []*Instance) ([]byte, error) {
	return s.rewrite(KeySet(instances), nil)
}

// WithoutDependencies returns the next version of the state file, in which the instances depend on nothing.
func (s *State) WithoutDependencies(instances []*Instance) ([]byte, error) {
	return s.rewrite(nil, KeySet(instances))
}

func (s *State) rewrite(drop, detach map[Key]bool) ([]byte, error) {
	var (
		typed stateFile
		whole fields
		parts struct{ Resources []fields }
	)
	for _, into := range []any{&typed, &whole, &parts} {
		if err := DecodeJSON(s.Raw, into); err != nil {
			return nil, err
		}
	}
	resources := []fields{}
	for i, resource := range parts.Resources {
		left, err := rewriteInstances(typed.Resources[i], resource, drop, detach)
		if err != nil {
			return nil, err
		}
		if left > 0 {
			resources = append(resources, resource)
		}
	}
	whole["serial"] = fmt.Append(nil, s.Serial+1)
	if err := whole.set("resources", resources); err != nil {
		return nil, err
	}
	return json.Marshal(whole)
}

func rewriteInstances(typed stateResource, resource fields, drop, detach map[Key]bool) (left int, err error) {
	var instances, kept []fields
	if err := DecodeJSON(resource["instances"], &instances); err != nil {
		return 0, err
	}
	for i, instance := range typed.Instances {
		o, err := NewInstance(typed.address(instance), instance.Deposed, typed.Type, nil)
		if err != nil {
			return 0, err
		}
		if detach[o.Key] {
			delete(instances[i], "dependencies")
		}
		if !drop[o.Key] {
			kept = append(kept, instances[i])
		}
	}
	return len(kept), resource.set("instances", kept)
}

func (f fields) set(name string, list []fields) (err error) {
	f[name], err = json.Marshal(list)
	return err
}
