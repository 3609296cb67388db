package fakerancher

import (
	"fmt"
	"net/http"
	"path"
	"slices"
)

// A node is known by its place in Spec.Nodes, which it keeps after it was removed.

// Nodes returns the names of the nodes that are not gone.
func (c *Cluster) Nodes() []string {
	c.server.settle()
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	var names []string
	for _, n := range c.spec.Nodes {
		if n.state != Gone {
			names = append(names, n.Name)
		}
	}
	return names
}

// uid changes with the address, as it would for a new host that took the node's name and id.
func (n Node) uid() string { return "uid-" + n.Name + "-" + n.Address }

func (c *Cluster) nodeID(i int) string { return fmt.Sprintf("%s:m-%012x", c.ID, i) }

func (c *Cluster) machineName(i int) string {
	return fmt.Sprintf("%s-machine-%d", path.Base(c.Provisioning), i)
}

func (s *Server) getMachine(r *http.Request) answer {
	var items []object
	for _, c := range s.visible(Machines) {
		items = append(items, c.machines()...)
	}
	return withID(items, r.PathValue("namespace")+"/"+r.PathValue("id"))
}

func withID(items []object, id string) answer {
	if i := slices.IndexFunc(items, func(item object) bool { return item["id"] == id }); i >= 0 {
		return ok(items[i])
	}
	return refuse(http.StatusNotFound)
}

// deleteNode takes a v3 node only where Rancher runs RKE itself; the others mirror Kubernetes.
func (s *Server) deleteNode(r *http.Request) answer {
	return s.beginNodeRemoval(func(c *Cluster, i int) bool { return c.spec.Kind.rke1() && c.nodeID(i) == r.PathValue("id") })
}

func (s *Server) deleteMachine(r *http.Request) answer {
	return s.beginNodeRemoval(func(c *Cluster, i int) bool {
		return c.spec.Kind.v2() && path.Dir(c.Provisioning) == r.PathValue("namespace") && c.machineName(i) == r.PathValue("id")
	})
}

func (k Kind) rke1() bool { return k == Custom || k == NodeDriver }

func (s *Server) beginNodeRemoval(meant func(*Cluster, int) bool) answer {
	if s.faults.NoRemoveLink {
		return refuse(http.StatusForbidden)
	}
	for _, c := range s.visible(Management) {
		for i := range c.spec.Nodes {
			if n := &c.spec.Nodes[i]; meant(c, i) && n.state != Gone {
				n.state = Removing
				return ok(object{})
			}
		}
	}
	return refuse(http.StatusNotFound)
}

// settleNodes finishes the removals of nodes that nothing holds up.
func (s *Server) settleNodes() {
	for _, finish := range s.nodeRemovals() {
		finish()
	}
}

func (s *Server) nodeRemovals() (removals []func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.clusters {
		for i, n := range c.spec.Nodes {
			if n.state != Removing || s.faults.HoldDelete {
				continue
			}
			drop, cleanUp := c.spec.DropNode, s.cleanUpOf(c, n)
			removals = append(removals, func() {
				cleanUp()
				if drop == nil || drop(n.Name) == nil { // may be slow, so the lock is not held
					c.Update(func(spec *Spec) { spec.Nodes[i].state = Gone })
				}
			})
		}
	}
	return removals
}
