// Package spec holds what programs exchange with Sundown: the Spec that
// describes a cluster, the Request that starts a run, and the Report that a run
// returns. It is the only package whose Go names are a promised API.
//
// Start at [Spec]. [Load] and [Parse] read one and report each mistake as an [Error], and
// [Spec.Validate] checks one that was built in Go. What stops a run is a [Problem] in its [Report].
// The Sweep workflow has its own pair, [SweepRequest] and [SweepReport].
package spec

import "cmp"

// Spec describes one cluster and how to reach it. It names secrets and never
// holds them, so it is safe in version control and in a workflow's history.
type Spec struct {
	// Version of the spec format. Only 1 exists.
	Version int `json:"version,omitempty" jsonschema:"enum=1"`
	// Name identifies the cluster's run, and is what you type to approve it.
	Name string `json:"name" jsonschema:"pattern=^[A-Za-z0-9][A-Za-z0-9._-]*$,maxLength=63"`
	// Rancher is the server in which the cluster is deleted.
	Rancher *Rancher `json:"rancher,omitempty"`
	// Kubernetes is a direct route to the API server. Default: Rancher's proxy.
	Kubernetes *Kubernetes `json:"kubernetes,omitempty"`
	// SSH holds the defaults for every node.
	SSH SSH `json:"ssh,omitzero"`
	// Nodes are the cluster's hosts. Default: ask Rancher, else Kubernetes.
	Nodes []Node `json:"nodes,omitempty" jsonschema:"minItems=1,maxItems=1000"`
	// NodesFrom is read instead of nodes: an RKE config or state, a k0sctl or KubeOne file, an Ansible inventory, or a Terraform folder or state file.
	NodesFrom string `json:"nodesFrom,omitempty"`
	// Terraform says which resources are destroyed.
	Terraform *Terraform `json:"terraform,omitempty"`
	// Order of the drain and the delete in Rancher. Default: drain-first.
	Order Order `json:"order,omitempty"`
	// Drain tunes the eviction of pods.
	Drain Drain `json:"drain,omitzero"`
	// Purge tunes the cleaning of hosts.
	Purge Purge `json:"purge,omitzero"`
	// Hooks are commands that run before a step, after the last one, or before a resource is deleted.
	Hooks []Hook `json:"hooks,omitempty"`
	// Rescue copies the etcd snapshots and tokens that would be lost off their hosts, before anything is deleted.
	Rescue *Rescue `json:"rescue,omitempty"`
	// Expires is when a sweep may take the cluster. A date alone means the end of that day in UTC.
	Expires Time `json:"expires,omitzero"`
	// TTL is how long after its creation a sweep may take the cluster, instead of expires.
	TTL Duration `json:"ttl,omitempty"`
	// Approval makes each plan wait for signatures, whoever starts the run and with whatever flags.
	Approval *Signatures `json:"approval,omitempty"`
	// Protect makes every destructive command refuse.
	Protect bool `json:"protect,omitempty"`
}

// Rancher names a cluster on a Rancher server.
type Rancher struct {
	// URL of the server, such as https://rancher.example.com.
	URL string `json:"url" jsonschema:"pattern=^https?://[^@?#]+$"`
	// Cluster is the cluster's name or id. Default: the spec's name.
	Cluster string `json:"cluster,omitempty"`
	// TokenEnv is the variable that holds the API token. Default: RANCHER_TOKEN_KEY.
	TokenEnv string `json:"tokenEnv,omitempty" jsonschema:"pattern=^[A-Za-z_][A-Za-z0-9_]*$"`
	// TokenFile is a file that holds the API token, instead of tokenEnv.
	TokenFile string `json:"tokenFile,omitempty"`
	// CAFile holds the server's private CA, as PEM.
	CAFile string `json:"caFile,omitempty"`
	// Timeout is how long Rancher may take to remove the cluster. Default: 30m.
	Timeout Duration `json:"timeout,omitempty"`
}

// Kubernetes names a kubeconfig. The ambient one is never used.
type Kubernetes struct {
	// Kubeconfig is the file to read.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// KubeconfigFrom is read instead of kubeconfig: an RKE state, or a Terraform folder or state file, that holds one.
	KubeconfigFrom string `json:"kubeconfigFrom,omitempty"`
	// Context in that file. Default: its current context.
	Context string `json:"context,omitempty"`
}

// SSH says how to log in to a host. What is left out comes from ~/.ssh/config.
type SSH struct {
	// User to log in as. Default: the local user.
	User string `json:"user,omitempty"`
	// Port of sshd. Default: 22.
	Port int `json:"port,omitempty" jsonschema:"minimum=1,maximum=65535"`
	// KeyFile is the private key. Default: the agent, then the usual key files.
	KeyFile string `json:"keyFile,omitempty"`
	// CertFile is the key's certificate. Default: keyFile with -cert.pub added, if it exists.
	CertFile string `json:"certFile,omitempty"`
	// KnownHosts is the file of trusted host keys. Default: ~/.ssh/known_hosts.
	KnownHosts string `json:"knownHosts,omitempty"`
	// HostKeys says what to do with a host that is not in knownHosts. Default: strict.
	HostKeys HostKeys `json:"hostKeys,omitempty"`
	// Timeout is how long a host may take to answer. Default: 10s, or 30s through a proxy.
	Timeout Duration `json:"timeout,omitempty"`
	// Bastion is a jump host through which the host is reached.
	Bastion *Bastion `json:"bastion,omitempty"`
}

// Over returns s with every key that it leaves out taken from defaults. A
// bastion is one key, and a certificate is not inherited apart from its key.
func (s SSH) Over(defaults SSH) SSH {
	if s.KeyFile != "" && s.KeyFile != defaults.KeyFile {
		defaults.CertFile = ""
	}
	return SSH{
		User:       cmp.Or(s.User, defaults.User),
		Port:       cmp.Or(s.Port, defaults.Port),
		KeyFile:    cmp.Or(s.KeyFile, defaults.KeyFile),
		CertFile:   cmp.Or(s.CertFile, defaults.CertFile),
		KnownHosts: cmp.Or(s.KnownHosts, defaults.KnownHosts),
		HostKeys:   cmp.Or(s.HostKeys, defaults.HostKeys),
		Timeout:    cmp.Or(s.Timeout, defaults.Timeout),
		Bastion:    cmp.Or(s.Bastion, defaults.Bastion),
	}
}

// Bastion is a jump host. Its host key is checked as the nodes' keys are.
type Bastion struct {
	// Address is a host name, an IP address or an alias from ~/.ssh/config.
	Address string `json:"address"`
	// User to log in as. Default: the nodes' user.
	User string `json:"user,omitempty"`
	// Port of sshd. Default: 22.
	Port int `json:"port,omitempty" jsonschema:"minimum=1,maximum=65535"`
	// KeyFile is the private key. Default: the nodes' key.
	KeyFile string `json:"keyFile,omitempty"`
	// CertFile is the key's certificate.
	CertFile string `json:"certFile,omitempty"`
}

// Node is one host of the cluster.
type Node struct {
	// Address is a host name, an IP address or an alias from ~/.ssh/config.
	Address string `json:"address"`
	// Name is the node's name in Kubernetes. Default: matched by address.
	Name string `json:"name,omitempty"`
	// SSH overrides the spec's ssh section, key by key.
	SSH SSH `json:"ssh,omitzero"`
	// DockerSocket is Docker's socket on the host. Default: /var/run/docker.sock.
	DockerSocket string `json:"dockerSocket,omitempty" jsonschema:"pattern=^/"`
	// Resources are the Terraform addresses of its machine. Default: matched by address.
	Resources []string `json:"resources,omitempty"`
}

// Terraform names a root module and what to destroy in it.
type Terraform struct {
	// Dir is the initialised root module, or a Terragrunt unit.
	Dir string `json:"dir"`
	// Workspace to use. Default: the one selected in dir.
	Workspace string `json:"workspace,omitempty"`
	// VarFiles are passed as -var-file.
	VarFiles []string `json:"varFiles,omitempty"`
	// Binary is the program to run. Default: terraform, else tofu.
	Binary string `json:"binary,omitempty"`
	// Targets are the addresses of the resources and modules to destroy.
	Targets []string `json:"targets,omitempty"`
	// All destroys everything in the state, instead of targets.
	All bool `json:"all,omitempty"`
	// Keep lists addresses that are kept although they depend on a target.
	Keep []string `json:"keep,omitempty"`
}

// Drain tunes the eviction of pods.
type Drain struct {
	// Timeout is how long a node's pods may resist eviction. Default: 5m.
	Timeout Duration `json:"timeout,omitempty"`
	// DeleteVolumes has a teardown delete the dynamically provisioned volumes, with their data.
	DeleteVolumes bool `json:"deleteVolumes,omitempty"`
}

// Purge tunes the cleaning of hosts.
type Purge struct {
	// Scope is how much is removed from a host. With none, no host is contacted. Default: containers.
	Scope Scope `json:"scope,omitempty"`
}

// Rescue says where the copies go.
type Rescue struct {
	// Dir is a folder where sundown or the shared worker runs. Each run makes a folder of its own there.
	Dir string `json:"dir"`
}

// Order says whether the drain or the delete in Rancher comes first.
type Order string

// The orders.
const (
	OrderDrainFirst  Order = "drain-first"
	OrderDeleteFirst Order = "delete-first"
)

// HostKeys is the policy for a host whose key is not on record.
type HostKeys string

// The host key policies. A key that differs from the one on record is refused under both.
const (
	HostKeysStrict    HostKeys = "strict"
	HostKeysAcceptNew HostKeys = "accept-new"
)

// Scope is how much a purge removes.
type Scope string

// The scopes.
const (
	// ScopeContainers stops the node's services, and removes the cluster's containers and their anonymous volumes.
	ScopeContainers Scope = "containers"
	// ScopeHost also removes its mounts, network and files.
	ScopeHost Scope = "host"
	// ScopeNone is for a cluster without SSH. No host is contacted, by any step or check.
	ScopeNone Scope = "none"
)

func (Order) choices() []string { return []string{string(OrderDrainFirst), string(OrderDeleteFirst)} }

func (HostKeys) choices() []string {
	return []string{string(HostKeysStrict), string(HostKeysAcceptNew)}
}

func (Scope) choices() []string {
	return []string{string(ScopeContainers), string(ScopeHost), string(ScopeNone)}
}
