// Package plan decides. Given the facts that preflight gathered, it says what
// would be removed or why nothing may be, and whether an approval covers it.
// It does no I/O, so workflows can call it.
//
// Facts travel through workflow history: none may hold a secret.
package plan

import "github.com/sundown/sundown/spec"

// Member is a node as Rancher or Kubernetes knows it.
type Member struct {
	// Name is the Kubernetes Node's name, or the host name of one that never joined.
	Name string `json:"name"`
	// UID is the Kubernetes Node's. Rancher does not know it.
	UID string `json:"uid,omitempty"`
	// Addresses are its IP addresses and host names, the best one for SSH first.
	Addresses  []string `json:"addresses,omitempty"`
	ProviderID string   `json:"providerID,omitempty"`
	// Owned is set when Rancher or a cloud deletes the machine with the cluster.
	Owned        bool      `json:"owned,omitempty"`
	Etcd         bool      `json:"etcd,omitempty"`
	ControlPlane bool      `json:"controlPlane,omitempty"`
	Ready        bool      `json:"ready,omitempty"`
	Installer    Installer `json:"installer,omitempty"`
	// RancherID and RancherUID are those of its v3 node or its machine, if Rancher manages it.
	RancherID  string `json:"rancherID,omitempty"`
	RancherUID string `json:"rancherUID,omitempty"`
}

// ClusterID identifies one incarnation of a cluster in Rancher. Names are
// edited and reused, so they are no part of it.
type ClusterID struct {
	ID  string `json:"id"`
	UID string `json:"uid"`
	// Provisioning is the namespace/name of its provisioning record, if it has one.
	Provisioning string `json:"provisioning,omitempty"`
}

// Rancher is what a Rancher server knows of the cluster.
type Rancher struct {
	// Cluster is zero when the server has no such cluster.
	Cluster  ClusterID `json:"cluster,omitzero"`
	Removing bool      `json:"removing,omitempty"`
	CAs      CAs       `json:"cas,omitempty"`
	// ServerCAs belong to the cluster in which Rancher itself runs.
	ServerCAs CAs      `json:"serverCAs,omitempty"`
	Members   []Member `json:"members,omitempty"`
	// Notes say what Rancher itself will remove.
	Notes []string `json:"notes,omitempty"`
}

// Found reports whether the server has the cluster.
func (r Rancher) Found() bool { return r.Cluster.ID != "" }

// Kubernetes is what the API server knows.
type Kubernetes struct {
	// Absent is set when the cluster's source has no kubeconfig: not yet, or no longer.
	Absent bool `json:"absent,omitempty"`
	// UID is that of the kube-system namespace.
	UID     string   `json:"uid"`
	CAs     CAs      `json:"cas,omitempty"`
	Members []Member `json:"members,omitempty"`
	// RunsRancher is set when the Rancher server is deployed in this cluster.
	RunsRancher bool           `json:"runsRancher,omitempty"`
	Pods        []spec.PodRule `json:"pods,omitempty"`
	Outside     Outside        `json:"outside,omitzero"`
	// Notes name the disruption budgets that will hold the drain up.
	Notes []string `json:"notes,omitempty"`
}

// Access is how a host is reached. A retry may replace it.
type Access struct {
	Address string `json:"address"`
	// SSH is the node's own section merged over the spec's.
	SSH          spec.SSH `json:"ssh,omitzero"`
	DockerSocket string   `json:"dockerSocket,omitempty"`
}

// HostID tells a host from another at the same address.
type HostID struct {
	// HostKey is the SHA256 fingerprint, as ssh-keygen prints it.
	HostKey   string `json:"hostKey"`
	MachineID string `json:"machineID,omitempty"`
}

// Host is what a scan of one host found.
type Host struct {
	ID       HostID `json:"id"`
	Hostname string `json:"hostname,omitempty"`
	// IPs are where its address led: the resolved name or ssh_config alias.
	IPs []string `json:"ips,omitempty"`
	// CAs are those of the cluster that the host belongs or belonged to.
	CAs CAs `json:"cas,omitempty"`
	// Server is the host and port that it was joined to.
	Server string `json:"server,omitempty"`
	Layout Layout `json:"layout,omitzero"`
	// APIAnswers is set when the API server that the host's kubelet uses is up.
	APIAnswers bool `json:"apiAnswers,omitempty"`
	// RancherServer names the evidence that the host runs the Rancher server.
	RancherServer string `json:"rancherServer,omitempty"`
	Remove        Items  `json:"remove,omitzero"`
	Keep          Items  `json:"keep,omitzero"`
	// Notes warn of SSH certificates that lapse within the hour.
	Notes []string `json:"notes,omitempty"`
}

// Items is a count of things on a host, with the first few of them.
type Items struct {
	Total  int         `json:"total"`
	Sample []spec.Item `json:"sample,omitempty"`
}

// Terraform is what a trial plan showed.
type Terraform struct {
	// Lineage is empty when there is no state.
	Lineage   string `json:"lineage,omitempty"`
	Serial    uint64 `json:"serial,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Changes is everything that would be done, uncapped and sorted by address.
	Changes []Change `json:"changes,omitempty"`
	// Kept are the addresses that Terraform alone would have taken along.
	Kept []string `json:"kept,omitempty"`
	// Machines are all the machines in the state, destroyed or not.
	Machines []Machine `json:"machines,omitempty"`
	// TargetsMachines is set when the configuration declares a machine that the
	// targets cover, whether or not the state still holds it.
	TargetsMachines bool `json:"targetsMachines,omitempty"`
	// Clusters are all the cluster resources in the state, destroyed or not.
	Clusters []ClusterResource `json:"clusters,omitempty"`
	// NewMachines are the addresses of the machines that an ordinary plan creates or replaces.
	NewMachines []string `json:"newMachines,omitempty"`
	// Planned are the nodes of the planned rke_cluster, and Unknown names those that have no address yet.
	Planned []spec.Node `json:"planned,omitempty"`
	Unknown []string    `json:"unknown,omitempty"`
	Notes   []string    `json:"notes,omitempty"`
}

// Change is what Terraform would do to one resource instance.
type Change struct {
	Address string `json:"address"`
	// Deposed is the key of an object that a replacement left behind.
	Deposed string `json:"deposed,omitempty"`
	Action  Action `json:"action"`
	// Identity is a digest of the resource's id and of its refreshed name and
	// UUID, since ids are reused. It is a digest because an id can be a secret.
	Identity string `json:"identity"`
	// InCluster is set for a resource that lives inside a Kubernetes cluster.
	InCluster bool `json:"inCluster,omitempty"`
	// Owner is set for a resource that no target covers: it is the targeted instance that it belongs to.
	Owner string `json:"owner,omitempty"`
	// Revision is a digest of the configuration from which a create or an update takes its values.
	Revision string `json:"revision,omitempty"`
	// Triggered is set for a replacement that another resource's change calls for.
	Triggered bool `json:"triggered,omitempty"`
}

// Action is a change's verb, as Terraform's plan names it.
type Action string

// Machine is a resource that is a host.
type Machine struct {
	Address string `json:"address"`
	Name    string `json:"name,omitempty"`
	// IDs are its id and UUID, one of which a Node's provider id would end in.
	IDs []string `json:"ids,omitempty"`
	// Addresses are its IP addresses and DNS names.
	Addresses []string `json:"addresses,omitempty"`
}

// ClusterResource is a resource that is a Kubernetes cluster.
type ClusterResource struct {
	Address string `json:"address"`
	// RancherID is its id in Rancher, if Rancher manages it.
	RancherID string `json:"rancherID,omitempty"`
}
