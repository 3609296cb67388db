package facts

import (
	"cmp"
)

// EtcdMember is a member of etcd.
type EtcdMember struct {
	ID uint64
	// Name is empty until the member has started.
	Name string
	// Addresses are where its peers reach it.
	Addresses []string
	// Learner is set for a member that does not vote.
	Learner bool
	Healthy bool
}

func (m EtcdMember) String() string {
	name := cmp.Or(m.Name, cmp.Or(m.Addresses...))
	if !m.Healthy {
		return name + " (unhealthy)"
	}
	return name
}
