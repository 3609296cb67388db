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

// hostedTypes are the clusters whose API server runs until the resource is destroyed.
var hostedTypes = []string{"aws_eks_cluster", "azurerm_kubernetes_cluster", "digitalocean_kubernetes_cluster", "google_container_cluster"}

// IsHostedType reports whether the type is a cloud's cluster, whose machines end with it.
func IsHostedType(resourceType string) bool { return slices.Contains(hostedTypes, resourceType) }

// HasMachines reports whether o is a machine, or a cloud's cluster.
func (o *Instance) HasMachines() bool { return o.IsMachine() || IsHostedType(o.Type) }

// carriesNodes reports whether destroying o may take a node away, which must wait for the drain.
func (s Scope) carriesNodes(o *Instance) bool {
	named := slices.ContainsFunc(s.NodeResources, func(a address.Address) bool { return a.Covers(o.Addr) })
	return !o.InCluster() && (named || o.IsMachine() || o.IsCluster() || makesNodes.MatchString(o.Type))
}

// findEarly finds what a teardown destroys before the drain: what lives in the cluster, and first what depends on that.
//
// Nodes cannot go first, so if one depends on a resource in the cluster, that resource waits for them, provided that its API
// server will still be there. Otherwise it goes early and alone: what depends on it may be what the nodes need for the drain.
// The sources are data sources whose dependents go early too, unless a node is among them.
func (s Selection) findEarly(sources ...*Instance) map[Key]bool {
	carriers := lists.Filter(s.State.Instances, s.Scope.carriesNodes)
	hosted := lists.Filter(s.State.Instances, func(o *Instance) bool { return IsHostedType(o.Type) })
	users := dependentsByBlock(carriers)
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
	for o := range Dependents(s.State.Instances, roots) {
		if !o.InCluster() && !s.Scope.carriesNodes(o) && !s.Scope.ByMachine {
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
