package facts

// ClaimedVolume is a PersistentVolume that is deleted along with something else in the cluster.
type ClaimedVolume struct {
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
	// Driver is the CSI driver, or else the provisioner.
	Driver string `json:"driver,omitempty"`
	// Provisioned says that it is counted in Outside.Volumes, and Reclaimable that it is deleted with its claim.
	Provisioned bool `json:"provisioned,omitempty"`
	Reclaimable bool `json:"reclaimable,omitempty"`
	// Claim is namespace/name, and so is the Helm Release whose uninstall deletes that claim.
	Claim   string `json:"claim,omitempty"`
	Release string `json:"release,omitempty"`
	// Owned is set if the claim is deleted with an owner, such as a database's custom resource.
	Owned bool `json:"owned,omitempty"`
	// Ephemeral is set if that owner is a pod, which the drain may evict.
	Ephemeral bool `json:"ephemeral,omitempty"`
	// More counts the further volumes that this one stands for, and Rest is a digest of their names. It then has no claim.
	More int    `json:"more,omitempty"`
	Rest string `json:"rest,omitempty"`

	// Takers are what Terraform destroys that takes the volume along. The plan sets them.
	Takers []Taker `json:"takers,omitempty"`
	// Attempted is set once a step has begun that destroys one of them or, for an ephemeral volume, drains a node.
	Attempted bool `json:"attempted,omitempty"`
}

// Taker is a Terraform resource that takes a volume along, or may do so.
type Taker struct {
	Address string `json:"address"`
	Unsure  bool   `json:"unsure,omitempty"`
}

// Takes says what is deleted with a Terraform resource, as far as volumes depend on it. Each is a name or a namespace/name.
type Takes struct {
	Namespace string `json:"namespace,omitempty"`
	Claim     string `json:"claim,omitempty"`
	Release   string `json:"release,omitempty"`
	// Driver is one whose volumes all go. That is certain only if the resource has an UninstallJob.
	Driver string `json:"driver,omitempty"`
	// OwnerIn is a namespace in which it may be the owner of claims, or have made that owner.
	OwnerIn string `json:"ownerIn,omitempty"`
	// AnyIn is one in which it may delete any claim, or AnyNamespace.
	AnyIn string `json:"anyIn,omitempty"`
}

// AnyNamespace is where a folder of manifests may have put things.
const AnyNamespace = "*"

// Longhorn's uninstall deletes all its volumes, whatever their reclaim policy.
const (
	LonghornDriver    = "driver.longhorn.io"
	LonghornNamespace = "longhorn-system"
)

// maxClaimedVolumes is as many as one payload can describe beside all else.
const maxClaimedVolumes = 1000

// AddClaimed lists a volume or, once the list is long, counts it with others of its driver.
func (o *Outside) AddClaimed(v ClaimedVolume) {
	for i := maxClaimedVolumes; i < len(o.ClaimedVolumes); i++ {
		if like := &o.ClaimedVolumes[i]; like.Driver == v.Driver && like.Provisioned == v.Provisioned && like.Reclaimable == v.Reclaimable {
			like.More, like.Rest = like.More+1, DigestOf(like.Rest+v.Name)
			like.Detail, like.Claim, like.Release = v.Driver, "", ""
			return
		}
	}
	o.ClaimedVolumes = append(o.ClaimedVolumes, v)
}
