package state

import (
	"encoding/json"

	"github.com/sundown/sundown/internal/lists"
)

// HasOutput reports whether the root module has an output of that name.
func (v Cluster) HasOutput(name string) bool {
	return v.state != nil && v.state.outputs[name].Value != nil
}

// Outputs returns the root module's outputs as JSON: by name, an object with the value. They may be secret.
func (v Cluster) Outputs() ([]byte, error) { return json.Marshal(v.state.outputs) }

// HeldAddresses returns the addresses of the machines, and of whatever could be a machine of an unknown type.
func (v Cluster) HeldAddresses() map[string]bool {
	held := map[string]bool{}
	for _, m := range v.Machines {
		for _, address := range m.Addresses {
			held[address] = true
		}
	}
	for _, o := range lists.Filter(v.state.Instances, (*Instance).MayBeMachine) {
		for _, address := range o.IPs() {
			held[address] = true
		}
	}
	return held
}
