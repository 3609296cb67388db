package spec

// Hook is a command that runs before a step, after the last one, or before
// Terraform deletes a resource. It may run more than once.
type Hook struct {
	// Name shows in the report, and is what --skip takes.
	Name string `json:"name"`
	// Before is the step that waits for it, or start for the first change of any kind. It runs once for each node.
	Before Moment `json:"before,omitempty"`
	// After is end, instead of before, for a hook that follows the last step.
	After Ending `json:"after,omitempty"`
	// Resource is a Terraform address, instead of before. The hook runs on the
	// worker, once for each instance under that address that a plan deletes.
	Resource string `json:"resource,omitempty"`
	// On is where it runs. Default: node, or worker with after or resource.
	On Place `json:"on,omitempty"`
	// Role limits it to the nodes that have this role.
	Role Role `json:"role,omitempty"`
	// Once runs it a single time, on the first of its nodes or on the worker.
	Once bool `json:"once,omitempty"`
	// Run is a command for sh. Facts arrive in SUNDOWN_* variables.
	Run Command `json:"run"`
	// Dir is the folder in which it runs on the worker. Default: the spec's folder.
	Dir string `json:"dir,omitempty"`
	// Timeout is how long it may take. Default: 5m.
	Timeout Duration `json:"timeout,omitempty"`
}

// RunsOnNode reports whether the hook runs on the node, and not on the worker.
func (h Hook) RunsOnNode() bool {
	return h.Resource == "" && (h.On == OnNode || h.On != OnWorker && h.After == "")
}

// Moment is a step that hooks can precede.
type Moment string

// The moments.
const (
	BeforeStart   Moment = "start"
	BeforeDrain   Moment = "drain"
	BeforePurge   Moment = "purge"
	BeforeDestroy Moment = "destroy"
)

func (Moment) choices() []string {
	return []string{string(BeforeStart), string(BeforeDrain), string(BeforePurge), string(BeforeDestroy)}
}

// Ending is a moment that hooks can follow.
type Ending string

// AfterEnd is reached only by a run whose other steps are all done or skipped.
const AfterEnd Ending = "end"

func (Ending) choices() []string { return []string{string(AfterEnd)} }

// Role is a node's part in its cluster.
type Role string

// The roles. A node can have both of the first two, and is a worker only if it has neither.
const (
	RoleEtcd         Role = "etcd"
	RoleControlPlane Role = "control-plane"
	RoleWorker       Role = "worker"
)

func (Role) choices() []string {
	return []string{string(RoleEtcd), string(RoleControlPlane), string(RoleWorker)}
}

// Place is where a hook runs.
type Place string

// The places. With the embedded engine, the worker is the sundown command itself.
const (
	OnNode   Place = "node"
	OnWorker Place = "worker"
)

func (Place) choices() []string { return []string{string(OnNode), string(OnWorker)} }

// Command is shell text. Unlike any other value in a spec, it may have several lines.
type Command string
