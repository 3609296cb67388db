package terraform

import (
	"bytes"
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
	Status       string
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
		return nil, misconfigured("set terraform.binary to Terraform or OpenTofu itself, not to a wrapper that adds to its output",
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
	o.dependencies, o.sensitive, o.tainted = i.Dependencies, i.Sensitive, i.Status == "tainted"
	if r.Mode == "data" {
		s.sources = append(s.sources, o)
		return nil
	}
	s.objects, s.byKey[o.key] = append(s.objects, o), o
	return nil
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

// unwritten reports whether the state never held anything. A remote backend writes an empty one, once, for each new workspace.
func (s *state) unwritten() bool { return s.lineage == "" || s.serial <= 1 && len(s.objects) == 0 }

// holds reports whether the pattern covers anything in the state.
func (s *state) holds(pattern address.Address) bool {
	covered := func(o *object) bool { return pattern.Covers(o.addr) }
	return slices.ContainsFunc(s.objects, covered) || slices.ContainsFunc(s.sources, covered)
}
