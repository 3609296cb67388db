package state

import (
	"regexp"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// makesNodes matches the types that sound like a machine or a group of them, whoever their provider is.
var makesNodes = regexp.MustCompile(`^talos_|node_?(group|pool)|` +
	`_(instance|server|machine|vm|node|device|guest|autoscaling_group|group_manager|scale_set|instance_pool|fleet|fleet_request|fargate_profile)(_v\d+)?$`)

// databaseType matches those among them that are a managed database, cache or file system, such as aws_db_instance.
var databaseType = regexp.MustCompile(`_(db|rds|rdb|docdb|neptune|database|[a-z]*sql|mariadb|mongodb|alloydb|spanner|bigtable|redis|memcache|memorystore|filestore)_`)

func (o *Instance) isDatabase() bool {
	return !o.InCluster() && makesNodes.MatchString(o.Type) && databaseType.MatchString(o.Type)
}

// IsHostedType reports whether the type is a cloud's cluster, whose machines end with it.
func IsHostedType(resourceType string) bool { return facts.ClusterTypes[resourceType].Hosted }

// HasMachines reports whether o is a machine, or a cloud's cluster.
func (o *Instance) HasMachines() bool { return o.IsMachine() || IsHostedType(o.Type) }

// carriesNodes reports whether destroying o may take a node away, which must wait for the drain.
func (s Scope) carriesNodes(o *Instance) bool {
	named := slices.ContainsFunc(s.NodeResources, func(a address.Address) bool { return a.Covers(o.Addr) })
	likely := makesNodes.MatchString(o.Type) && !databaseType.MatchString(o.Type) && !serviceType.MatchString(o.Type)
	return !o.InCluster() && (named || likely || o.IsMachine() || o.IsCluster())
}

// findEarly finds what a teardown destroys before the drain: what lives in the cluster, and first what depends on that.
//
// Nodes cannot go first, so if one depends on a resource in the cluster, that resource waits for them, provided that its API
// server will still be there. Otherwise it goes early and alone: what depends on it may be what the nodes need for the drain.
// If a database depends on it, it likewise leaves the data for the last step. What lives in a service goes early in every case.
// The sources are data sources whose dependents go early too, unless a node is among them.
func (s Selection) findEarly(sources ...*Instance) (early, inService map[Key]bool) {
	carriers := lists.Filter(s.State.Instances, s.Scope.carriesNodes)
	hosted := lists.Filter(s.State.Instances, func(o *Instance) bool { return IsHostedType(o.Type) })
	users := dependentsByBlock(carriers)
	lookalikes := dependentsByBlock(lists.Filter(s.State.Instances, func(o *Instance) bool { return !o.InCluster() && makesNodes.MatchString(o.Type) }))
	early = map[Key]bool{}
	var drained []*Instance
	roots := lists.Filter(sources, func(source *Instance) bool { return len(users[source.Block]) == 0 })
	for _, o := range lists.Filter(s.State.Instances, func(o *Instance) bool { return o.InCluster() && s.selects(o) }) {
		above := lists.Filter(users[o.Block], func(user *Instance) bool { return user.dependsOn(o) && s.selects(user) })
		// What a cluster is made from lives in another one.
		elsewhere := slices.ContainsFunc(above, (*Instance).IsCluster)
		if !elsewhere {
			drained = append(drained, o)
		}
		if early[o.Key] = len(above) == 0 || !elsewhere && !slices.ContainsFunc(hosted, o.dependsOn); len(users[o.Block]) == 0 {
			roots = append(roots, o)
		}
	}
	if s.Scope.ByMachine || len(roots)+len(drained) == 0 {
		return early, nil
	}
	access, inService := s.findAccess(), s.findInServices(slices.Concat(drained, roots))
	whole := Dependents(s.State.Instances, lists.Filter(roots, func(root *Instance) bool { return len(lookalikes[root.Block]) == 0 }))
	for _, o := range s.State.Instances {
		if goesAlong := whole[o] && !makesNodes.MatchString(o.Type) || inService[o.Key]; goesAlong && !access[o.Key] && !o.InCluster() {
			early[o.Key] = s.selects(o)
		}
	}
	return early, inService
}

// BeforeDrain returns the part of the selection that a teardown destroys first.
func (s Selection) BeforeDrain() Selection {
	s.earlyOnly = true
	return s
}

// AfterDrain returns the rest.
func (s Selection) AfterDrain() Selection {
	s.lateOnly = true
	return s
}

// WithEarlyDependentsOf returns the selection, with what depends on the data sources destroyed while they can be read.
func (s Selection) WithEarlyDependentsOf(sources []*Instance) Selection {
	s.early, s.inService = s.findEarly(sources...)
	return s
}

// LeavesAny reports whether part of the selection is left for a later step.
func (s Selection) LeavesAny() bool {
	return slices.ContainsFunc(s.State.Instances, func(o *Instance) bool { return s.selects(o) && !s.Destroys(o) })
}

// OrderOf says when o is destroyed, if that does not follow from where it lives.
func (s Selection) OrderOf(o *Instance) facts.Order {
	switch early := s.early[o.Key]; {
	case early == o.InCluster(), !s.selects(o):
		return ""
	case early:
		return facts.OrderEarly
	}
	return facts.OrderLast
}
