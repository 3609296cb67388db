package spec

// Report is the state of a run: what --json prints, the workflow returns and
// its status query answers. Long lists are capped, and then come with a total.
type Report struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Workflow is Teardown, RemoveNode or Apply. It is Teardown for `sundown preflight`.
	Workflow string `json:"workflow,omitempty"`
	// Plan is a digest of what an approval covers. It is empty until there is a plan.
	Plan string `json:"plan,omitempty"`
	// Signatures is absent unless the plan needs them, and is not approved yet.
	Signatures *SignaturesReport `json:"signatures,omitempty"`
	// Run is absent for a dry run, and for a run that did not start.
	Run *RunRecord `json:"run,omitempty"`
	// Phases are the steps that the run takes, in order.
	Phases []Step `json:"phases"`
	// Selections name the nodes of each step that is not for all of them.
	Selections []Selection `json:"selections,omitempty"`
	// Skips lists the steps that will be skipped. It is empty after approval, when Steps has them.
	Skips         []Skip           `json:"skips,omitempty"`
	SkipsTotal    int              `json:"skipsTotal,omitempty"`
	Problems      []Problem        `json:"problems"`
	ProblemsTotal int              `json:"problemsTotal"`
	Cluster       *ClusterReport   `json:"cluster,omitempty"`
	Nodes         []NodeReport     `json:"nodes"`
	Drain         *DrainReport     `json:"drain,omitempty"`
	Outside       *OutsideReport   `json:"outside,omitempty"`
	Terraform     *TerraformReport `json:"terraform,omitempty"`
	// Hooks describes the hooks that Phases names.
	Hooks []Hook `json:"hooks,omitempty"`
	// Steps, if capped, lists first the nodes with a failed or running step, then those with a skip or a detail.
	Steps      []StepReport `json:"steps"`
	StepsTotal int          `json:"stepsTotal"`
	// Tallies sum up all steps, however many Steps lists.
	Tallies []Tally `json:"tallies"`
	// NotChecked lists what was taken to be gone without evidence, because of missingOk.
	NotChecked []string `json:"notChecked,omitempty"`
	// Notes say what a person should know before approving, or afterwards.
	Notes      []string `json:"notes"`
	NotesTotal int      `json:"notesTotal"`
}

// Status is where a run stands.
type Status string

// The statuses. A run that is waiting, running or blocked is still open.
const (
	StatusPlanned   Status = "planned"
	StatusWaiting   Status = "waiting"
	StatusRunning   Status = "running"
	StatusRefused   Status = "refused"
	StatusBlocked   Status = "blocked"
	StatusCancelled Status = "cancelled"
	StatusDone      Status = "done"
	// StatusNone is that of a cluster without a run, in `sundown status --all`.
	StatusNone Status = "none"
)

// Open reports whether the run can still change something.
func (s Status) Open() bool {
	return s == StatusWaiting || s == StatusRunning || s == StatusBlocked
}

// ClusterReport identifies the cluster.
type ClusterReport struct {
	// ID is its id in Rancher.
	ID string `json:"id,omitempty"`
	// UID tells it from any other cluster of that name: Rancher's uuid, else
	// the UID of its kube-system namespace.
	UID string `json:"uid"`
}

// NodeReport is what happens to one host.
type NodeReport struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	// HostKey and MachineID tell the host from any other at its address. They are absent unless it was examined.
	HostKey   string `json:"hostKey,omitempty"`
	MachineID string `json:"machineId,omitempty"`
	// Machines are the Terraform addresses of its machine.
	Machines []string `json:"machines,omitempty"`
	// MachineStays says why the machine outlasts the run. It is empty for one that is destroyed.
	MachineStays string `json:"machineStays,omitempty"`
	// Origin is absent for a host that shows no trace of a cluster.
	Origin *Origin `json:"origin,omitempty"`
	// Removed is what the purge removed or, before approval, would remove.
	Removed      []Item `json:"removed"`
	RemovedTotal int    `json:"removedTotal"`
	// RemovedKinds counts those items by kind, where Removed is capped. It is absent in a run of more than 200 nodes.
	RemovedKinds map[ItemKind]int `json:"removedKinds,omitempty"`
	// Unconfirmed counts further items that a purge may have removed: it is still running, or it was interrupted and the host has not answered since.
	Unconfirmed int `json:"unconfirmed,omitempty"`
	// Kept is what is still on the host at the end of the run.
	Kept      []Item `json:"kept"`
	KeptTotal int    `json:"keptTotal"`
	// Lost is the data that is deleted along with the machine or the node, or by Rancher's clean-up.
	Lost      []Item `json:"lost"`
	LostTotal int    `json:"lostTotal"`
	// Rescued are the files that were copied off the host or, before approval, would be as it is now.
	Rescued      []Item `json:"rescued,omitempty"`
	RescuedTotal int    `json:"rescuedTotal,omitempty"`
	// RescuedTo is the folder that has those files under their paths on the host. Before approval it is the spec's rescue.dir.
	RescuedTo string `json:"rescuedTo,omitempty"`
}

// Origin says which cluster a host is part of, or was.
type Origin struct {
	Distributions []string `json:"distributions,omitempty"`
	// CAs are the SHA-256 fingerprints of the cluster's CA, and OldCAs those in files that another cluster left.
	CAs    []string `json:"cas,omitempty"`
	OldCAs []string `json:"oldCAs,omitempty"`
	// Server is the host and port that the node was joined to.
	Server string `json:"server,omitempty"`
	// Confirmed is set when Rancher or Kubernetes lists the node, and has the host's CA as the cluster's.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Item is one thing on a host.
type Item struct {
	Kind ItemKind `json:"kind"`
	Name string   `json:"name"`
	// Bytes is the size of data that is kept or lost, if it could be counted in time.
	Bytes int64 `json:"bytes,omitempty"`
	// Reason says why something of the cluster's is kept, or why data is lost.
	Reason string `json:"reason,omitempty"`
}

// ItemKind is what sort of thing an Item is.
type ItemKind string

// The kinds of item.
const (
	ItemContainer ItemKind = "container"
	ItemVolume    ItemKind = "volume"
	ItemUnit      ItemKind = "unit"
	ItemProcess   ItemKind = "process"
	ItemMount     ItemKind = "mount"
	ItemNamespace ItemKind = "netns"
	ItemLink      ItemKind = "link"
	ItemRoute     ItemKind = "route"
	ItemFirewall  ItemKind = "ruleset"
	ItemIPSet     ItemKind = "ipset"
	ItemIPVS      ItemKind = "ipvs"
	// ItemPod is a pod of containerd or CRI-O, with its containers. Docker's pods are listed as containers.
	ItemPod ItemKind = "pod"
	// ItemAddress is an IP address on one of the host's own interfaces.
	ItemAddress ItemKind = "address"
	// ItemSysctl is a kernel setting, named as KEY=VALUE with the value that the cluster set.
	ItemSysctl ItemKind = "sysctl"
	// ItemCgroup is the cgroup of all pods, where that is no systemd slice.
	ItemCgroup ItemKind = "cgroup"
	// ItemPath is a file, or a folder with all that it holds.
	ItemPath ItemKind = "path"
	// ItemPersistentVolume is a PersistentVolume on the node's own disk. Its Bytes are its capacity.
	ItemPersistentVolume ItemKind = "persistentVolume"
	// ItemHost stands for whatever is on a host that was not examined.
	ItemHost ItemKind = "host"
)

// DrainReport says what the drain does with the cluster's pods.
type DrainReport struct {
	Pods []PodRule `json:"pods"`
}

// PodRule is what happens to one kind of pod.
type PodRule struct {
	// Kind is the kind of pod, such as "emptyDir" or "DaemonSet".
	Kind string `json:"kind"`
	// Rule is what the drain does with it.
	Rule  string `json:"rule"`
	Total int    `json:"total"`
	// Sample names a few of them, as namespace/name.
	Sample []string `json:"sample"`
}

// TerraformReport lists resources by address.
type TerraformReport struct {
	// Lineage and Workspace identify the state.
	Lineage   string `json:"lineage,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Identities are those of the existing resources that the run changes.
	Identities []ResourceIdentity `json:"identities,omitempty"`
	// Destroy is what the run is to destroy.
	Destroy      []string `json:"destroy"`
	DestroyTotal int      `json:"destroyTotal"`
	// Destroyed is what it has been seen to destroy so far.
	Destroyed      []string `json:"destroyed,omitempty"`
	DestroyedTotal int      `json:"destroyedTotal,omitempty"`
	// NotFound is what was absent when Terraform came to it. It leaves the state, and is in neither list above.
	NotFound      []string `json:"notFound,omitempty"`
	NotFoundTotal int      `json:"notFoundTotal,omitempty"`
	// Changes is all that an apply does, with what it destroys.
	Changes      []ResourceChange `json:"changes,omitempty"`
	ChangesTotal int              `json:"changesTotal,omitempty"`
	// Unmatched are the machines to destroy that match no node, and so are not purged first.
	Unmatched      []string `json:"unmatched,omitempty"`
	UnmatchedTotal int      `json:"unmatchedTotal,omitempty"`
	// Keep is what depends on a target, and is kept although Terraform alone would destroy it.
	Keep      []string `json:"keep,omitempty"`
	KeepTotal int      `json:"keepTotal,omitempty"`
}

// ResourceIdentity tells a resource from any other at its address.
type ResourceIdentity struct {
	Address string `json:"address"`
	// Identity is a digest of its type, id and name, since an id can be a secret.
	Identity string `json:"identity"`
}

// ResourceChange is what an apply does to one resource.
type ResourceChange struct {
	Address string `json:"address"`
	// Action is as in Terraform's plan, with a replacement's two joined: "delete-create".
	Action string `json:"action"`
}

// OutsideReport lists what the cluster made outside itself. Terraform does not
// know these things, and those that are kept go on costing money.
type OutsideReport struct {
	LoadBalancers Externals `json:"loadBalancers"`
	Volumes       Externals `json:"volumes"`
	// LostVolumes go, or may go, with what Terraform destroys in the cluster. They are not among Volumes.
	LostVolumes      []External `json:"lostVolumes,omitempty"`
	LostVolumesTotal int        `json:"lostVolumesTotal,omitempty"`
	// Machines are those that Karpenter or an autoscaler made.
	Machines Externals `json:"machines"`
}

// Externals are the things of one kind outside the cluster.
type Externals struct {
	// Removed is what the run removes or, until then, is to remove.
	Removed      []External `json:"removed"`
	RemovedTotal int        `json:"removedTotal"`
	Kept         []External `json:"kept"`
	KeptTotal    int        `json:"keptTotal"`
}

// External is a load balancer, a volume or a machine.
type External struct {
	// Name is a Service's namespace/name, the same after "Ingress " or "Gateway ", or the name of a PersistentVolume or a node.
	Name string `json:"name"`
	// Detail is what finds it at the provider: its address, its driver and id, or its provider id.
	Detail string `json:"detail"`
	// Reason says why it is kept or lost.
	Reason string `json:"reason,omitempty"`
}
