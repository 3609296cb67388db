package state

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// fields is a JSON object that is written back as it was read, whatever Terraform adds to the format.
type fields map[string]json.RawMessage

// document is a state file that is being edited.
type document struct {
	fields
	serial    uint64
	resources []*editedResource
}

type editedResource struct {
	fields
	instances []editedInstance
}

// editedInstance has no Instance unless it is of a managed resource.
type editedInstance struct {
	fields
	*Instance
}

func (i editedInstance) in(keys map[Key]bool) bool { return i.Instance != nil && keys[i.Key] }

// Without returns the next version of the state file, which lacks the instances.
// A state with no instance left has no outputs either, as after Terraform's own destroy.
func (s *State) Without(instances []*Instance) ([]byte, error) {
	d, err := s.edit()
	if err != nil {
		return nil, err
	}
	drop := KeySet(instances)
	for _, r := range d.resources {
		r.instances = slices.DeleteFunc(r.instances, func(i editedInstance) bool { return i.in(drop) })
	}
	if len(drop) == len(s.Instances) {
		d.fields["outputs"] = json.RawMessage("{}")
	}
	return d.encode()
}

// TwinModule holds the twins. A twin is a second record of an instance, at an address that the configuration does not declare.
// To refresh one, Terraform evaluates only its provider's block. To refresh the instance itself, it also evaluates outputs,
// conditions, imports and data sources, which may refer to a node or a cluster that has gone.
const TwinModule = "module." + twinModuleName

const twinModuleName = "sundown_refresh"

func (o *Instance) twinName() string {
	return fmt.Sprintf("r%.8x", sha256.Sum256([]byte(o.Resource())))
}

func (o *Instance) twinKey() Key {
	twin := address.Address{
		Modules:  []address.Step{{Name: twinModuleName}},
		Resource: address.Step{Name: o.Type + "." + o.twinName(), Key: o.Addr.Resource.Key},
	}
	return Key{twin.String(), o.Deposed}
}

// IsTwin reports whether o is in TwinModule.
func (o *Instance) IsTwin() bool {
	return len(o.Addr.Modules) > 0 && o.Addr.Modules[0].Name == twinModuleName
}

// OriginalOf returns the address of the instance whose twin has this one, and any other address as it is.
func OriginalOf(twin string, instances []*Instance) string {
	if o := lists.Find(instances, func(o *Instance) bool { return o.twinKey().Address == twin }); o != nil {
		return o.Address
	}
	return twin
}

// WithTwins returns the next version of the state file, in which each of the instances has a twin that depends on nothing.
func (s *State) WithTwins(instances []*Instance) ([]byte, error) {
	d, err := s.edit()
	if err != nil {
		return nil, err
	}
	wanted := KeySet(instances)
	for _, r := range d.resources {
		twins := &editedResource{fields: maps.Clone(r.fields)}
		for _, i := range lists.Filter(r.instances, func(i editedInstance) bool { return i.in(wanted) }) {
			twins.fields["module"], twins.fields["name"] = fmt.Appendf(nil, "%q", TwinModule), fmt.Appendf(nil, "%q", i.twinName())
			twins.instances = append(twins.instances, editedInstance{fields: i.withDependencies(nil)})
		}
		d.resources = append(d.resources, twins)
	}
	return d.encode()
}

// FromTwins returns the next version of the state file, with no twins. Each of the twinned instances is as its twin was
// refreshed, or has gone with it. The detached instances depend on nothing.
func (s *State) FromTwins(twinned, detached []*Instance) ([]byte, error) {
	d, err := s.edit()
	if err != nil {
		return nil, err
	}
	twins := map[Key]editedInstance{}
	for _, r := range d.resources {
		for _, i := range r.instances {
			if i.Instance != nil && i.IsTwin() {
				twins[i.Key] = i
			}
		}
	}
	refresh, detach := KeySet(twinned), KeySet(detached)
	for _, r := range d.resources {
		var kept []editedInstance
		for _, i := range r.instances {
			switch {
			case i.in(refresh):
				i.fields = twins[i.twinKey()].withDependencies(i.fields["dependencies"])
			case i.in(detach):
				i.fields = i.withDependencies(nil)
			}
			if i.fields != nil && (i.Instance == nil || !i.IsTwin()) {
				kept = append(kept, i)
			}
		}
		r.instances = kept
	}
	return d.encode()
}

// withDependencies returns a copy of the instance's fields, or nil if it has none.
func (i editedInstance) withDependencies(list json.RawMessage) fields {
	copied := maps.Clone(i.fields)
	if delete(copied, "dependencies"); copied != nil && list != nil {
		copied["dependencies"] = list
	}
	return copied
}

func (s *State) edit() (*document, error) {
	var (
		typed stateFile
		parts struct{ Resources []fields }
	)
	d := &document{serial: s.Serial + 1}
	for _, into := range []any{&typed, &d.fields, &parts} {
		if err := DecodeJSON(s.Raw, into); err != nil {
			return nil, err
		}
	}
	for n, resource := range typed.Resources {
		var instances []fields
		if err := DecodeJSON(parts.Resources[n]["instances"], &instances); err != nil {
			return nil, err
		}
		edited := &editedResource{fields: parts.Resources[n]}
		for m, instance := range resource.Instances {
			i := editedInstance{fields: instances[m]}
			if a, err := address.Parse(resource.address(instance)); err == nil && resource.Mode == managedMode {
				i.Instance = s.ByKey[Key{a.String(), instance.Deposed}]
			}
			edited.instances = append(edited.instances, i)
		}
		d.resources = append(d.resources, edited)
	}
	return d, nil
}

// encode leaves out the resources that have no instance.
func (d *document) encode() (raw []byte, err error) {
	resources := []fields{}
	for _, r := range lists.Filter(d.resources, func(r *editedResource) bool { return len(r.instances) > 0 }) {
		if r.fields["instances"], err = json.Marshal(lists.Map(r.instances, func(i editedInstance) fields { return i.fields })); err != nil {
			return nil, err
		}
		resources = append(resources, r.fields)
	}
	if d.fields["resources"], err = json.Marshal(resources); err != nil {
		return nil, err
	}
	d.fields["serial"] = fmt.Append(nil, d.serial)
	return json.Marshal(d.fields)
}
