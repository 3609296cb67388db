package plan

import "github.com/sundown/sundown/spec"

// Layout is how Kubernetes is laid out on a host. It is pinned, since a purge
// deletes the files that show it.
type Layout struct {
	Distributions []string  `json:"distributions,omitempty"`
	Settings      []Setting `json:"settings,omitempty"`
	// OldCAs are in files that an earlier cluster left.
	OldCAs CAs `json:"oldCAs,omitempty"`
	// SharedRuntime is set when a distribution's own containerd holds containers that are no pods.
	SharedRuntime bool `json:"sharedRuntime,omitempty"`
}

// Setting is a folder or socket that a host has moved from its usual place.
type Setting struct {
	Distribution string `json:"distribution"`
	// Name is how the distribution calls it, and Variable how Sundown's tables do.
	Name     string `json:"name"`
	Variable string `json:"variable"`
	Value    string `json:"value"`
}

// Origin is nil for a host that shows no trace of a cluster.
func (h Host) Origin() *spec.Origin {
	if len(h.Layout.Distributions)+len(h.CAs) == 0 {
		return nil
	}
	return &spec.Origin{Distributions: h.Layout.Distributions, CAs: h.CAs, OldCAs: h.Layout.OldCAs, Server: h.Server}
}
