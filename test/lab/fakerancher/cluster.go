package fakerancher

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
)

// Kind is how a cluster came to be in Rancher.
type Kind int

// The kinds of cluster.
const (
	// Custom is RKE1 on hosts that ran the registration command.
	Custom Kind = iota
	// NodeDriver is RKE1 on machines that Rancher created.
	NodeDriver
	// CustomV2 is RKE2 on hosts that ran the registration command.
	CustomV2
	// MachinePools is RKE2 on machines that Rancher created.
	MachinePools
	// Imported is a cluster that was built elsewhere.
	Imported
	// Hosted is an EKS cluster that Rancher created.
	Hosted
	// HostedImported is an EKS cluster that was created elsewhere.
	HostedImported
	// ElementalPools is RKE2 on hosts that a pool took from Elemental's inventory.
	ElementalPools
	// ProviderPools is RKE2 on machines that a pool had a Cluster API provider create.
	ProviderPools
	// Turtles is a cluster that Cluster API built, and that Rancher Turtles imported.
	Turtles
	local
)

func (k Kind) v2() bool { return k == CustomV2 || k.hasPools() }

func (k Kind) hasPools() bool { return k == MachinePools || k == ElementalPools || k == ProviderPools }

// Spec describes a cluster. Only Name is needed.
type Spec struct {
	Name string
	Kind Kind
	// CA is the CA of the cluster's API server, as PEM.
	CA          []byte
	Annotations map[string]string
	// ProvisioningAnnotations are those on the provisioning record of a v2 cluster.
	ProvisioningAnnotations map[string]string
	// Created defaults to now.
	Created time.Time
	Nodes   []Node
	// API is where /k8s/clusters/<id> leads. Without it the proxy answers 503.
	API *rest.Config
	// AgentConnected gates the proxy. Nil means always.
	AgentConnected func() bool
	// HostsAnswer must hold for a delete to finish. Nil means always.
	HostsAnswer func() bool
	// DropNode does in the cluster what removing a node does. The removal lasts until it succeeds.
	DropNode func(name string) error
	// CleanUp does on a custom RKE1 node's host what Rancher does when the node or its cluster is deleted.
	CleanUp func(name string)
}

// Node is a member of a cluster.
type Node struct {
	Name            string
	Address         string
	ExternalAddress string
	ProviderID      string
	ControlPlane    bool
	// Pending is set for a node that has not joined Kubernetes. In a v2 cluster it is only a machine.
	Pending bool

	state State // empty until it is deleted
}

// Cluster is one incarnation of a cluster.
type Cluster struct {
	ID  string
	UID string
	// Provisioning is the namespace/name of its provisioning record.
	Provisioning string
	// RegistrationToken is a secret that Rancher puts in the commands that join a node.
	RegistrationToken string

	server  *Server
	spec    Spec
	removed time.Time
	records []Record // those that still exist
	deletes int
}

// AddCluster adds an active cluster.
func (s *Server) AddCluster(spec Spec) *Cluster {
	spec.Created = cmp.Or(spec.Created, time.Now())
	spec.Annotations, spec.Nodes = maps.Clone(spec.Annotations), slices.Clone(spec.Nodes)
	c := &Cluster{
		UID:               string(uuid.NewUUID()),
		RegistrationToken: random(26),
		server:            s,
		spec:              spec,
		records:           []Record{Management, Provisioning},
	}
	switch {
	case spec.Kind == local:
		c.ID, c.Provisioning = "local", "fleet-local/local"
	case spec.Kind.v2():
		c.ID, c.Provisioning = "c-m-"+random(8), "fleet-default/"+spec.Name
		c.records = append(c.records, Machines)
	default:
		c.ID = "c-" + random(5)
		c.Provisioning = "fleet-default/" + c.ID
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clusters = append(s.clusters, c)
	return c
}

// Local returns the cluster in which Rancher itself runs.
func (s *Server) Local() *Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clusters[0]
}

// Update edits the cluster in place: its name, annotations, CA or nodes.
func (c *Cluster) Update(edit func(*Spec)) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	edit(&c.spec)
}

// Replace makes the cluster vanish, and adds one like it with a new id and UID, created now.
func (c *Cluster) Replace() *Cluster {
	c.server.mu.Lock()
	c.records = nil
	spec := c.spec
	c.server.mu.Unlock()
	spec.Created = time.Time{}
	return c.server.AddCluster(spec)
}

// Remove begins the cluster's removal, as someone else's delete would. Deletes does not count it.
func (c *Cluster) Remove() {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	c.removed = cmp.Or(c.removed, time.Now())
}

// State is how far a cluster's removal has come.
type State string

// The states of a cluster.
const (
	Active   State = "active"
	Removing State = "removing"
	Gone     State = "gone"
)

// State is Gone only when every record of the cluster is.
func (c *Cluster) State() State {
	c.server.settle()
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.state()
}

// Exists reports whether any record of the cluster is left.
func (c *Cluster) Exists() bool { return c.State() != Gone }

// Deletes returns how many DELETE requests the server accepted for the cluster.
func (c *Cluster) Deletes() int {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return c.deletes
}

func (c *Cluster) state() State {
	switch {
	case len(c.records) == 0:
		return Gone
	case c.removed.IsZero():
		return Active
	default:
		return Removing
	}
}

func (c *Cluster) has(record Record) bool { return slices.Contains(c.records, record) }

// settle finishes the removals that nothing holds up. It runs whenever someone
// looks, so the server needs no clock.
func (s *Server) settle() {
	s.settleNodes()
	for c, hostsAnswer := range s.removals() {
		if hostsAnswer != nil && !hostsAnswer() { // may be slow, so the lock is not held
			continue
		}
		s.mu.Lock()
		cleanUp := s.cleanUpOf(c, c.spec.Nodes...)
		s.mu.Unlock()
		cleanUp()
		s.mu.Lock()
		c.records = slices.DeleteFunc(c.records, func(r Record) bool { return r != s.faults.Linger })
		s.mu.Unlock()
	}
}

func (s *Server) removals() map[*Cluster]func() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	removals := map[*Cluster]func() bool{}
	for _, c := range s.clusters {
		if c.state() == Removing && !s.faults.HoldDelete {
			removals[c] = c.spec.HostsAnswer
		}
	}
	return removals
}
