package state

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
)

// Key identifies an instance in a state or a plan.
type Key struct{ Address, Deposed string }

// KeyOf returns the key of the instance that a change acts on.
func KeyOf(c facts.Change) Key { return Key{c.Address, c.Deposed} }

// Instance is one resource instance, or a deposed object that a replacement left behind.
type Instance struct {
	Key
	Addr       address.Address
	Block      string // the address without instance keys, as dependencies are recorded
	Type       string // the resource type
	Provider   string // as in facts.Change
	Attributes Attributes
	// Dependencies are blocks, and include the indirect ones.
	Dependencies []string
	sensitive    [][]pathStep
	// Tainted is set for one whose creation did not finish.
	Tainted bool
}

// NewInstance fails if text is not an address.
func NewInstance(text, deposed, kind string, attrs Attributes) (*Instance, error) {
	addr, err := address.Parse(text)
	return &Instance{Key: Key{addr.String(), deposed}, Addr: addr, Block: addr.Block().String(), Type: kind, Attributes: attrs}, err
}

// TypeOf returns the resource type in an address, or "" if it has none.
func TypeOf(text string) string {
	a, _ := address.Parse(text)
	return a.Type()
}

// Resource returns o's address without its own instance key.
func (o *Instance) Resource() string {
	return address.Address{Modules: o.Addr.Modules, Resource: address.Step{Name: o.Addr.Resource.Name}}.String()
}

// dependsOn reports whether destroying other makes Terraform destroy o. It knows dependencies only
// by block, except that it keeps the instances of one module apart.
func (o *Instance) dependsOn(other *Instance) bool {
	if !slices.Contains(o.Dependencies, other.Block) {
		return false
	}
	sameModule := slices.EqualFunc(o.Addr.Modules, other.Addr.Modules, func(a, b address.Step) bool { return a.Name == b.Name })
	return !sameModule || slices.Equal(o.Addr.Modules, other.Addr.Modules)
}

// Addresses returns the instances' addresses, sorted and without duplicates.
func Addresses(instances []*Instance) []string {
	list := lists.Map(instances, func(o *Instance) string { return o.Address })
	slices.Sort(list)
	return slices.Compact(list)
}

// KeySet returns the instances' keys.
func KeySet(instances []*Instance) map[Key]bool {
	keys := map[Key]bool{}
	for _, o := range instances {
		keys[o.Key] = true
	}
	return keys
}

// dependentsByBlock lists, for each block, the instances that depend on it.
func dependentsByBlock(instances []*Instance) map[string][]*Instance {
	users := map[string][]*Instance{}
	for _, o := range instances {
		for _, block := range o.Dependencies {
			users[block] = append(users[block], o)
		}
	}
	return users
}

// Dependents returns the instances that depend on any of the roots, however indirectly.
func Dependents(instances, roots []*Instance) map[*Instance]bool {
	users, found := dependentsByBlock(instances), map[*Instance]bool{}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		users[next.Block] = slices.DeleteFunc(users[next.Block], func(o *Instance) bool {
			if !found[o] && o.dependsOn(next) {
				found[o], queue = true, append(queue, o)
			}
			return found[o]
		})
	}
	return found
}

// id is the provider's id, less what changes in a machine's life.
func (o *Instance) id() string {
	id := o.Attributes.First("id")
	switch o.Type {
	case "proxmox_vm_qemu": // begins with the hypervisor that it is on just now
		return path.Base(id)
	case "libvirt_domain": // since 0.9, a number that changes at each start
		return o.Attributes.First("uuid", "id")
	}
	return id
}

// NamePaths returns the attributes that tell o from another resource that was given its id.
func (o *Instance) NamePaths() []string {
	switch t := machineTypes[o.Type]; {
	case t.uniqueID:
		return nil // the name may be a mere tag
	case t.uuid != "":
		return []string{t.name, t.uuid}
	}
	return []string{"name", "uuid", "uid", "metadata.uid", "manifest.metadata.name", "cluster_v1_id"}
}

// Identity is a digest that tells o from another resource at the same address, even one that was given its id.
func (o *Instance) Identity() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", o.Type, o.id(), o.Attributes.all(o.NamePaths()...)))
	return fmt.Sprintf("%.12x", digest)
}

// ApprovedByKey indexes a job's approved changes.
func ApprovedByKey(j facts.TerraformJob) map[Key]facts.Change {
	approved := map[Key]facts.Change{}
	for _, c := range j.Approved {
		approved[KeyOf(c)] = c
	}
	return approved
}

// few lists the first names and counts the rest.
func few(names []string) string { return prose.Few(names, 8) }
