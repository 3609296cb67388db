package spec

// OutsideReport lists what the cluster made outside itself. Terraform does not
// know these things, and those that are kept go on costing money.
type OutsideReport struct {
	LoadBalancers Externals `json:"loadBalancers"`
	Volumes       Externals `json:"volumes"`
}

// Externals are the things of one kind outside the cluster.
type Externals struct {
	// Removed is what the run removes or, until then, is to remove.
	Removed      []External `json:"removed"`
	RemovedTotal int        `json:"removedTotal"`
	Kept         []External `json:"kept"`
	KeptTotal    int        `json:"keptTotal"`
}

// External is a load balancer or a volume.
type External struct {
	// Name is the Service's namespace/name, or the PersistentVolume's name.
	Name string `json:"name"`
	// Detail is what finds it at the provider: its address, or its driver and id.
	Detail string `json:"detail"`
	// Reason says why it is kept.
	Reason string `json:"reason,omitempty"`
}
