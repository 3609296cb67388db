package rancher

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/sundown/sundown/internal/facts"
)

// The types here hold only what is needed. Rancher's objects also carry SSH keys and cloud credentials.

const (
	clustersPath     = "/v3/clusters"
	nodesPath        = "/v3/nodes"
	managementPath   = "/v1/management.cattle.io.clusters"
	provisioningPath = "/v1/provisioning.cattle.io.clusters"
	machinesPath     = "/v1/cluster.x-k8s.io.machines"
)

// pathOf appends a name, or a namespace and name, to a path.
func pathOf(path, id string) string {
	for segment := range strings.SplitSeq(id, "/") {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// record is anything that Rancher lists.
type record interface{ key() string }

// resource is what every record has.
type resource struct {
	ID    string
	Links struct{ Remove string }
}

func (r resource) key() string { return r.ID }

func (r resource) removable() bool { return r.Links.Remove != "" && r.Links.Remove != "blocked" }

// management is a cluster's management record, as the v3 API shows it.
type management struct {
	resource
	UUID                 string
	Name                 string
	Created              string
	State                string
	Removed              string
	TransitioningMessage string
	Driver               string
	Internal             bool
	CACert               []byte // PEM, in base64 on the wire; Rancher's own cluster has none
	Annotations          struct {
		annotations
		Administrated string `json:"provisioning.cattle.io/administrated"`
	}
	// Labels name the Cluster API cluster behind one that Rancher Turtles imported.
	Labels struct {
		Owner          string `json:"cluster-api.cattle.io/capi-cluster-owner"`
		OwnerNamespace string `json:"cluster-api.cattle.io/capi-cluster-owner-ns"`
	}
	EKSConfig, AKSConfig, GKEConfig *hosting
}

type hosting struct{ Imported bool }

func (m *management) local() bool    { return m.ID == "local" || m.Internal }
func (m *management) removing() bool { return m.State == "removing" || m.Removed != "" }

// metadata is that of an object in the v1 API.
type metadata struct {
	Name, UID         string
	DeletionTimestamp string
	Finalizers        []string
	State             struct{ Message string }
	Annotations       struct {
		annotations
		DisplayName string `json:"provisioning.cattle.io/management-cluster-display-name"`
	}
}

// provisioning is a cluster's provisioning record. Its id is namespace/name.
type provisioning struct {
	resource
	Metadata metadata
	Spec     struct {
		RKEConfig *struct{ MachinePools []struct{} }
	}
	Status struct{ ClusterName string }
}

func (p *provisioning) removing() bool { return p.Metadata.DeletionTimestamp != "" }

// records is what Rancher holds of one cluster. During a removal either can outlast the other.
type records struct {
	management   *management
	provisioning *provisioning
}

func (r records) exist() bool { return r.management != nil || r.provisioning != nil }

func (r records) id() facts.ClusterID {
	var id facts.ClusterID
	if p := r.provisioning; p != nil {
		id.ID, id.Provisioning = p.Status.ClusterName, p.ID
	}
	if m := r.management; m != nil {
		id.ID, id.UID = m.ID, m.UUID
	}
	return id
}

// name is the one that the dashboard shows.
func (r records) name() string {
	if r.management != nil {
		return r.management.Name
	}
	return cmp.Or(r.provisioning.Metadata.Annotations.DisplayName, r.provisioning.Metadata.Name)
}

func (r records) local() bool {
	return r.id().ID == "local" || r.management != nil && r.management.local()
}

func (r records) removing() bool {
	return r.management != nil && r.management.removing() || r.provisioning != nil && r.provisioning.removing()
}

// madeByV2 reports whether the provisioning record came first, and owns the management record.
func madeByV2(id facts.ClusterID) bool {
	return strings.HasPrefix(id.ID, "c-m-") && id.Provisioning != ""
}

// deleteTarget is the record to send the DELETE to. Rancher then deletes the other.
type deleteTarget struct {
	path                string
	removable, removing bool
}

func (r records) deleteTarget() deleteTarget {
	if m := r.management; m != nil && !madeByV2(r.id()) {
		return deleteTarget{pathOf(clustersPath, m.ID), m.removable(), m.removing()}
	}
	p := r.provisioning
	return deleteTarget{pathOf(provisioningPath, p.ID), p.removable(), p.removing()}
}

// node is a host of any cluster, as the v3 API shows it.
type node struct {
	resource
	UUID, State, Removed string
	TransitioningMessage string
	Etcd, ControlPlane   bool
	ClusterID            string
	NodeName             string
	Hostname             string
	RequestedHostname    string
	IPAddress            string
	ExternalIPAddress    string
	ProviderID           string
	NodeTemplateID       string
	CustomConfig         struct{ Address, InternalAddress string }
}

// machine is a host of a cluster that provisioning v2 built. Its id is namespace/name.
type machine struct {
	resource
	Metadata metadata
	Spec     struct {
		ClusterName       string
		ProviderID        string
		InfrastructureRef struct{ APIVersion, APIGroup, Kind string }
	}
	Status struct {
		NodeRef   struct{ Name string }
		Addresses []struct{ Type, Address string }
	}
}
