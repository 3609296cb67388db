// Package state models a Terraform state: its machines and clusters, which resources belong to which
// machine, and what a spec selects for a destroy. It runs no program and reads no file.
package state

import (
	"bytes"
	"cmp"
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

// The modes of the resources that a state records. OpenTofu's may also list ephemeral ones, which hold nothing.
const (
	managedMode   = "managed"
	dataMode      = "data"
	ephemeralMode = "ephemeral"
)

func (s *State) add(r stateResource, i stateInstance) error {
	if r.Mode == ephemeralMode {
		return nil
	}
	i.Attributes.unwrapDynamic()
	o, err := NewInstance(r.address(i), i.Deposed, r.Type, i.Attributes)
	if err != nil {
		return err
	}
	o.Dependencies, o.sensitive, o.Tainted = i.Dependencies, i.Sensitive, i.Status == "tainted"
	if name := providerSource.ReplaceAllString(cmp.Or(i.Provider, r.Provider), "$1"); name != facts.ProviderOf(o.Address) {
		o.Provider = name
	}
	if r.Mode == dataMode {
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
	if r.Mode == dataMode {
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
