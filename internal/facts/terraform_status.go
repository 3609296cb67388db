package facts

import (
	"slices"

	"github.com/sundown/sundown/internal/lists"
)

// ChangeStatus is what has become of an object that is to be destroyed. It is empty where nothing was recorded.
type ChangeStatus string

// The statuses of a change.
const (
	// ChangeFound means that the provider last found the object, and no attempt of this run may have taken it since.
	ChangeFound ChangeStatus = "found"
	// ChangeQueued means that it is in a plan that this run is applying, and Terraform has not reported starting on it.
	ChangeQueued ChangeStatus = "queued"
	// ChangeDestroying means that this run had Terraform begin to destroy it, and has not seen it go.
	ChangeDestroying ChangeStatus = "destroying"
	ChangeDestroyed  ChangeStatus = "destroyed"
	// ChangeNotFound means that it was absent before this run's Terraform came to it.
	ChangeNotFound ChangeStatus = "not-found"
)

// Settled reports whether the object's absence has been accounted for.
func (s ChangeStatus) Settled() bool { return s == ChangeDestroyed || s == ChangeNotFound }

// Absent is the status once the provider no longer finds the object.
func (s ChangeStatus) Absent() ChangeStatus {
	if s == ChangeDestroying {
		return ChangeDestroyed
	}
	return ChangeNotFound
}

// WithStatusesOf returns the facts with the statuses of these changes, for those of them that they still have.
func (t Terraform) WithStatusesOf(changes []Change) Terraform {
	type key struct{ address, deposed string }
	statuses := map[key]ChangeStatus{}
	for _, c := range changes {
		statuses[key{c.Address, c.Deposed}] = c.Status
	}
	t.Changes = slices.Clone(t.Changes)
	for i, c := range t.Changes {
		if status, ok := statuses[key{c.Address, c.Deposed}]; ok {
			t.Changes[i].Status = status
		}
	}
	return t
}

// WithStatus returns the facts with another status for each removal that has one of these.
func (t Terraform) WithStatus(to ChangeStatus, from ...ChangeStatus) Terraform {
	t.Changes = lists.Map(t.Changes, func(c Change) Change {
		if c.Action.Removes() && slices.Contains(from, c.Status) {
			c.Status = to
		}
		return c
	})
	return t
}

// AddressesWith returns the addresses of the changes that have the status.
func (t Terraform) AddressesWith(status ChangeStatus) []string {
	return lists.Map(lists.Filter(t.Changes, func(c Change) bool { return c.Status == status }), AddressOfChange)
}

// Absent returns the addresses of what the provider did not find, and this run did not destroy.
func (t Terraform) Absent() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.AddressesWith(ChangeNotFound), t.NotFound))))
}

// Removed returns the addresses that the changes delete or replace.
func (t Terraform) Removed() []string {
	return lists.Map(lists.Filter(t.Changes, func(c Change) bool { return c.Action.Removes() && c.Deposed == "" }), AddressOfChange)
}

// AddressOfMachine is for lists.Map.
func AddressOfMachine(m Machine) string { return m.Address }

// MachineAddresses returns the address of each machine in the state.
func (t Terraform) MachineAddresses() []string { return lists.Map(t.Machines, AddressOfMachine) }

// AddressOfChange is for lists.Map.
func AddressOfChange(c Change) string { return c.Address }
