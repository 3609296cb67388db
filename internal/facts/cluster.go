package facts

import (
	"cmp"
	"time"

	"github.com/sundown/sundown/spec"
)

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
	// Docker is set when its kubelet reports Docker as its runtime.
	Docker bool `json:"docker,omitempty"`
	// Pool is set for a machine that a cloud or Karpenter made, and Talos for one that runs Talos Linux, which has no SSH.
	Pool  Pool `json:"pool,omitzero"`
	Talos bool `json:"talos,omitempty"`
	// RancherID and RancherUID are those of its v3 node or its machine, if Rancher manages it.
	RancherID  string `json:"rancherID,omitempty"`
	RancherUID string `json:"rancherUID,omitempty"`
	// NoCleanUp is set for an RKE1 custom node when Rancher's clean-up of those is turned off.
	NoCleanUp bool `json:"noCleanUp,omitempty"`
}

// Installer is what made a host a node, which decides how it leaves etcd.
type Installer string

// The installers. All but Kubespray can be told from a Node.
const (
	ByRKE     Installer = "rke"
	ByRKE2    Installer = "rke2"
	ByK3s     Installer = "k3s"
	ByKubeadm Installer = "kubeadm"
	ByK0s     Installer = "k0s"
	// ByKubespray is kubeadm with etcd as a service of the hosts.
	ByKubespray Installer = "kubespray"
)

// ManagesEtcd reports whether the installer's servers add and remove etcd's members themselves.
func (i Installer) ManagesEtcd() bool { return i == ByRKE2 || i == ByK3s }

// ControlPlaneRole is a host's part in the control plane of k0s or Kubespray. Such a host may be no Node, and no label shows its etcd.
type ControlPlaneRole struct {
	// Installer is empty for a host that has no such part.
	Installer    Installer `json:"installer,omitempty"`
	ControlPlane bool      `json:"controlPlane,omitempty"`
	Etcd         bool      `json:"etcd,omitempty"`
	// Events is set when it also runs Kubespray's second etcd, which holds the events.
	Events bool `json:"events,omitempty"`
	// Addresses are where etcd's other members reach it.
	Addresses []string `json:"addresses,omitempty"`
	EtcdCAs   CAs      `json:"etcdCAs,omitempty"`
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
	// Missing is set when the server has no such cluster.
	Missing Missing `json:"missing,omitzero"`
	// Notes say what Rancher itself will remove.
	Notes []string `json:"notes,omitempty"`
}

// Found reports whether the server has the cluster.
func (r Rancher) Found() bool { return r.Cluster.ID != "" }

// Endpoint is the API server that a kubeconfig leads to.
type Endpoint struct {
	// Server is its host, port and path.
	Server string `json:"server"`
	// CA is the fingerprint of the CA that the kubeconfig trusts, which tells two clusters at one address apart.
	CA string `json:"ca,omitempty"`
}

// Kubernetes is what the API server knows.
type Kubernetes struct {
	// Absent is set when the cluster's source has no kubeconfig: not yet, or no longer.
	Absent bool `json:"absent,omitempty"`
	// Endpoint is known even when the server does not answer.
	Endpoint Endpoint `json:"endpoint,omitzero"`
	// UID is that of the kube-system namespace.
	UID     string   `json:"uid"`
	CAs     CAs      `json:"cas,omitempty"`
	Members []Member `json:"members,omitempty"`
	// RunsRancher is set when the Rancher server is deployed in this cluster.
	RunsRancher bool           `json:"runsRancher,omitempty"`
	Pods        []spec.PodRule `json:"pods,omitempty"`
	Outside     Outside        `json:"outside,omitzero"`
	// Controllers is set if the pods were listed, which is only for a drain.
	Controllers *Controllers `json:"controllers,omitempty"`
	// Notes name the disruption budgets that will hold the drain up.
	Notes []string `json:"notes,omitempty"`
}

// Leaving is what preflight found of nodes that are to leave a cluster that stays.
type Leaving struct {
	// Pods are those on the leaving nodes.
	Pods  []spec.PodRule `json:"pods,omitempty"`
	Notes []string       `json:"notes,omitempty"`
	// Volumes are the bound ones that no other node holds.
	Volumes []LocalVolume `json:"volumes,omitempty"`
	// NotInEtcd are the nodes that might have had a member of etcd, and have none.
	NotInEtcd []string `json:"notInEtcd,omitempty"`
}

// IsRKE1Custom reports whether the node is of the kind on whose host Rancher runs its clean-up.
func (m Member) IsRKE1Custom() bool { return m.Installer == ByRKE && m.RancherID != "" && !m.Owned }

// ListedCluster is one incarnation of a cluster, as Rancher or its API server shows it.
type ListedCluster struct {
	Name, ID, UID string
	Created       time.Time
	// Local is set for the cluster in which Rancher runs.
	Local     bool
	Protected bool
	// Expires and TTL hold the annotation from each of Rancher's records that has it.
	Expires, TTL []string
}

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

// LeftToPurge begins the rule for each kind of pod that a drain leaves. The plan replaces it where no purge follows.
const LeftToPurge = "left to the purge"
