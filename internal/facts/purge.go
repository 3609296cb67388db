package facts

import (
	"github.com/sundown/sundown/spec"
)

// Pin is what Inspect saw of a host, and what it must still be when it is changed.
type Pin struct {
	ID     HostID     `json:"id,omitzero"`
	CAs    CAs        `json:"cas,omitempty"`
	Layout Layout     `json:"layout,omitzero"`
	Scope  spec.Scope `json:"scope,omitempty"`
}

// Removals is how far a purge has come.
type Removals struct {
	Removed Items `json:"removed,omitzero"`
	// Unsure is nil until the purge has looked at the host.
	Unsure *Unsure `json:"unsure,omitempty"`
}

// Unsure are the items that a purge may have removed without seeing them go.
// The next look at the host counts those that are no longer there.
type Unsure struct {
	// Keys stand for the items, of which a host can have thousands. Names has as many as a report can show.
	Keys  []uint64             `json:"keys,omitempty"`
	Names map[uint64]spec.Item `json:"names,omitempty"`
	// Seen is set if all were still there after the last try to remove them.
	Seen bool `json:"seen,omitempty"`
}

// Unconfirmed counts the items that nobody has looked for since.
func (u Unsure) Unconfirmed() int {
	if u.Seen {
		return 0
	}
	return len(u.Keys)
}
