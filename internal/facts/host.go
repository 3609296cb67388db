package facts

import (
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/sundown/sundown/spec"
)

// Access is how a host is reached. A retry may replace it.
type Access struct {
	Address string `json:"address"`
	// SSH is the node's own section merged over the spec's.
	SSH          spec.SSH `json:"ssh,omitzero"`
	DockerSocket string   `json:"dockerSocket,omitempty"`
}

// Endpoint tells apart hosts that share an address, as they do behind NAT.
func (a Access) Endpoint() string {
	if a.SSH.Port == 0 || a.SSH.Port == 22 {
		return a.Address
	}
	return net.JoinHostPort(a.Address, strconv.Itoa(a.SSH.Port))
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
	Server string           `json:"server,omitempty"`
	Layout Layout           `json:"layout,omitzero"`
	Role   ControlPlaneRole `json:"role,omitzero"`
	// Etcd is set on a host that has Kubespray's etcd.
	Etcd EtcdState `json:"etcd,omitempty"`
	// Roles are those of etcd and the control plane that its containers and files show.
	Roles []spec.Role `json:"roles,omitempty"`
	// NoKubelet is set on a controller of k0s that is no node.
	NoKubelet bool `json:"noKubelet,omitempty"`
	// APIAnswers is set when the API server that the host's kubelet uses is up.
	APIAnswers bool `json:"apiAnswers,omitempty"`
	// RancherServer names the evidence that the host runs the Rancher server.
	RancherServer string `json:"rancherServer,omitempty"`
	Remove        Items  `json:"remove,omitzero"`
	Keep          Items  `json:"keep,omitzero"`
	// DockerUnusable says why Docker could not be used, on a host that showed no need of it.
	DockerUnusable spec.Code `json:"dockerUnusable,omitempty"`
	// Data is nil for a host that v0.1.0 scanned.
	Data *HostData `json:"data,omitempty"`
	// Backups are looked for only if the spec has rescue. What is wrong with them matters only if they would be lost.
	Backups Finding[Backups] `json:"backups,omitzero"`
	// Notes warn of SSH certificates that expire within the hour.
	Notes []string `json:"notes,omitempty"`
}

// EtcdState says whether a cluster could be using a host's etcd.
type EtcdState string

// An etcd that would start at the next boot counts as running.
const (
	EtcdRuns    EtcdState = "runs"
	EtcdStopped EtcdState = "stopped"
)

// Origin is nil for a host that shows no trace of a cluster.
func (h Host) Origin() *spec.Origin {
	if len(h.Layout.Distributions)+len(h.CAs) == 0 {
		return nil
	}
	return &spec.Origin{Distributions: h.Layout.Distributions, CAs: h.CAs, OldCAs: h.Layout.OldCAs, Server: h.Server}
}

// Layout is how Kubernetes is laid out on a host. It is pinned, since a purge
// deletes the files that show it.
type Layout struct {
	Distributions []string  `json:"distributions,omitempty"`
	Settings      []Setting `json:"settings,omitempty"`
	// Configs are the configuration files that are not in their usual places.
	Configs []Setting `json:"configs,omitempty"`
	// OldCAs are in files that an earlier cluster left.
	OldCAs CAs `json:"oldCAs,omitempty"`
	// EtcdCAs are those of the etcd that Kubespray made the host a member or a client of.
	EtcdCAs CAs `json:"etcdCAs,omitempty"`
	// SharedRuntime is set when a distribution's own containerd holds containers that are no pods.
	SharedRuntime bool `json:"sharedRuntime,omitempty"`
	// Docker is set when the cluster has containers in Docker, or is configured to.
	Docker bool `json:"docker,omitempty"`
}

// Setting is a folder or socket that a host has moved from its usual place.
type Setting struct {
	Distribution string `json:"distribution"`
	// Name is how the distribution calls it, and Variable how Sundown's tables do.
	Name     string `json:"name"`
	Variable string `json:"variable"`
	Value    string `json:"value"`
}

// Items is a count of things on a host, with the first few of them.
type Items struct {
	Total  int         `json:"total"`
	Sample []spec.Item `json:"sample,omitempty"`
	// Kinds counts the items by kind, where Sample has left some out.
	Kinds map[spec.ItemKind]int `json:"kinds,omitempty"`
}

// ByKind counts the items whose kind is known.
func (i Items) ByKind() map[spec.ItemKind]int {
	if i.Kinds != nil {
		return maps.Clone(i.Kinds)
	}
	kinds := map[spec.ItemKind]int{}
	for _, item := range i.Sample {
		kinds[item.Kind]++
	}
	return kinds
}

// Plus adds the items of a later attempt, keeping at most sample of them by name.
func (i Items) Plus(more Items, sample int) Items {
	all := slices.Concat(i.Sample, more.Sample)
	sum := Items{Total: i.Total + more.Total, Sample: all[:min(len(all), sample)]}
	// A sample is this short only for hundreds of hosts, whose payloads have no room for the counts.
	const shortSample = 10
	if sample >= shortSample && (len(all) > sample || i.Kinds != nil || more.Kinds != nil) {
		sum.Kinds = i.ByKind()
		for kind, count := range more.ByKind() {
			sum.Kinds[kind] += count
		}
	}
	return sum
}
