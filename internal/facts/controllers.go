package facts

// SystemNamespace also stands for the whole cluster, for the kinds of object that any controller may need.
const SystemNamespace = "kube-system"

// Controllers are those that run as pods, and make or release what is outside the cluster.
type Controllers struct {
	Balancers  bool `json:"balancers,omitempty"`
	Autoscaler bool `json:"autoscaler,omitempty"`
	// KarpenterNodes are the nodes that Karpenter runs on.
	KarpenterNodes []string `json:"karpenterNodes,omitempty"`
	// Provisioners are the pods that delete volumes.
	Provisioners []Provisioner `json:"provisioners,omitempty"`
	Storage      Storage       `json:"storage,omitzero"`
}

// Provisioner is a running replica of a storage driver's controller.
type Provisioner struct {
	// Pod is namespace/name, and Owner is the same for all replicas.
	Pod   string `json:"pod"`
	Owner string `json:"owner"`
	Node  string `json:"node"`
}

// Storage lists namespaces.
type Storage struct {
	// Drivers have pods of a storage driver, and System those of the DNS and the network that it needs.
	Drivers []string `json:"drivers,omitempty"`
	System  []string `json:"system,omitempty"`
	// Users have pods that mount a claim. In Outside, only the claims of CSI volumes count.
	Users []string `json:"users,omitempty"`
}

// ResourceRole says what a Terraform resource that goes before the drain has to do with the cluster's pods.
type ResourceRole struct {
	// Namespaces are those whose pods may need it.
	Namespaces []string `json:"namespaces,omitempty"`
	// InService is set for one that lives in a service which the cluster runs, and installs nothing there.
	InService bool `json:"inService,omitempty"`
	// UninstallJob is set for a Helm release that is uninstalled by a Job, which no cordoned node would run.
	UninstallJob bool `json:"uninstallJob,omitempty"`
	// EndsPodsIn is the namespace of a release or a workload, or the name of a Namespace.
	EndsPodsIn string       `json:"endsPodsIn,omitempty"`
	Installs   Installation `json:"installs,omitzero"`
	Takes      Takes        `json:"takes,omitzero"`
}

// Installation is what an operator such as Argo CD or Flux uninstalls when a resource is destroyed.
type Installation struct {
	// Name is the chart's, or else the resource's own. Namespace is empty if only the manifests say.
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}
