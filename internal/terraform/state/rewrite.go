package state

import (
	"encoding/json"
	"fmt"
)

// fields is a JSON object that is written back as it was read, whatever Terraform adds to the format.
type fields map[string]json.RawMessage

// Without returns the next version of the state file, which lacks the instances.
func (s *State) Without(instances []*Instance) ([]byte, error) {
	drop := KeySet(instances)
	return s.rewrite(func(k Key, _ fields) bool { return !drop[k] })
}

// WithoutDependencies returns the next version of the state file, in which the instances depend on nothing.
func (s *State) WithoutDependencies(instances []*Instance) ([]byte, error) {
	detach := KeySet(instances)
	return s.rewrite(func(k Key, instance fields) bool {
		if detach[k] {
			delete(instance, "dependencies")
		}
		return true
	})
}

// rewrite returns the state with the next serial, and with the managed objects for which edit returns true.
func (s *State) rewrite(edit func(Key, fields) bool) ([]byte, error) {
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
		left, err := rewriteInstances(typed.Resources[i], resource, edit)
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

func rewriteInstances(typed stateResource, resource fields, edit func(Key, fields) bool) (left int, err error) {
	var instances, kept []fields
	if err := DecodeJSON(resource["instances"], &instances); err != nil {
		return 0, err
	}
	for i, instance := range typed.Instances {
		o, err := NewInstance(typed.address(instance), instance.Deposed, typed.Type, nil)
		if err != nil {
			return 0, err
		}
		if typed.Mode == "data" || edit(o.Key, instances[i]) {
			kept = append(kept, instances[i])
		}
	}
	return len(kept), resource.set("instances", kept)
}

func (f fields) set(name string, list []fields) (err error) {
	f[name], err = json.Marshal(list)
	return err
}
