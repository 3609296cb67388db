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

// serviceType matches the resources that live in a service which a cluster commonly runs.
var serviceType = regexp.MustCompile(`^(vault|consul|keycloak|authentik|grafana|argocd|harbor)_`)

// accessType matches files and DNS records, whoever their provider is.
var accessType = regexp.MustCompile(`^local_(sensitive_)?file$|_(record|record_?set|rrset)(_v\d+)?$`)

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

// givesAccess reports whether the drain or the purge may need o to reach the cluster or a host, as with a kubeconfig, a key or
// the API server's record. A state does not say which files and records those are, so all count.
func (o *Instance) givesAccess() bool {
	return !o.InCluster() && (accessType.MatchString(o.Type) || slices.Contains(recordTypes, o.Type))
}

// findAccess finds what gives access, and what that depends on at its own provider, as a record does on its zone.
func (s Selection) findAccess() map[Key]bool {
	access := lists.Filter(s.State.Instances, (*Instance).givesAccess)
	found, users := KeySet(access), dependentsByBlock(access)
	for _, o := range s.State.Instances {
		found[o.Key] = found[o.Key] || slices.ContainsFunc(users[o.Block], func(user *Instance) bool {
			return user.dependsOn(o) && facts.ProviderOf(user.Address) == facts.ProviderOf(o.Address)
		})
	}
	return found
}

// AccessThatNeeds returns the files and records that wait for the last step, and depend on one of the data sources that no node does.
func (s Selection) AccessThatNeeds(sources []*Instance) []*Instance {
	nodes := dependentsByBlock(lists.Filter(s.State.Instances, s.Scope.carriesNodes))
	return lists.Filter(s.AfterDrain().ToDestroy(), func(o *Instance) bool {
		return o.givesAccess() && slices.ContainsFunc(sources, func(source *Instance) bool {
			return len(nodes[source.Block]) == 0 && slices.Contains(o.Dependencies, source.Block)
		})
	})
}

// findEarly finds what a teardown destroys before the drain: what lives in the cluster, and first what depends on that.
//
// Nodes cannot go first, so if one depends on a resource in the cluster, that resource waits for them, provided that its API
// server will still be there. Otherwise it goes early and alone: what depends on it may be what the nodes need for the drain.
// If a database depends on it, it takes along only what lives in a service, and leaves the data for the last step.
// The sources are data sources whose dependents go early too, unless a node is among them.
func (s Selection) findEarly(sources ...*Instance) map[Key]bool {
	carriers := lists.Filter(s.State.Instances, s.Scope.carriesNodes)
	hosted := lists.Filter(s.State.Instances, func(o *Instance) bool { return IsHostedType(o.Type) })
	users := dependentsByBlock(carriers)
	lookalikes := dependentsByBlock(lists.Filter(s.State.Instances, func(o *Instance) bool { return !o.InCluster() && makesNodes.MatchString(o.Type) }))
	early := map[Key]bool{}
	roots := lists.Filter(sources, func(source *Instance) bool { return len(users[source.Block]) == 0 })
	for _, o := range lists.Filter(s.State.Instances, func(o *Instance) bool { return o.InCluster() && s.selects(o) }) {
		above := lists.Filter(users[o.Block], func(user *Instance) bool { return user.dependsOn(o) && s.selects(user) })
		// What a cluster is made from lives in another one.
		lasts := slices.ContainsFunc(hosted, o.dependsOn) || slices.ContainsFunc(above, (*Instance).IsCluster)
		if early[o.Key] = len(above) == 0 || !lasts; len(users[o.Block]) == 0 {
			roots = append(roots, o)
		}
	}
	access := s.findAccess()
	whole := Dependents(s.State.Instances, lists.Filter(roots, func(root *Instance) bool { return len(lookalikes[root.Block]) == 0 }))
	for o := range Dependents(s.State.Instances, roots) {
		goesAlong := whole[o] && !makesNodes.MatchString(o.Type) || serviceType.MatchString(o.Type)
		if goesAlong && !access[o.Key] && !o.InCluster() && !s.Scope.carriesNodes(o) && !s.Scope.ByMachine {
			early[o.Key] = s.selects(o)
		}
	}
	return early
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
	s.early = s.findEarly(sources...)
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
