package spec

// Hook is a command that runs before a step, or before Terraform deletes a
// resource. It may run more than once.
type Hook struct {
	// Name shows in the report, and is what --skip takes.
	Name string `json:"name"`
	// Before is the step that waits for it. It runs once for each node.
	Before Moment `json:"before,omitempty"`
	// Resource is a Terraform address, instead of before. The hook runs on the
	// worker, once for each instance under that address that a plan deletes.
	Resource string `json:"resource,omitempty"`
	// On is where it runs. Default: node, or worker with resource.
	On Place `json:"on,omitempty"`
	// Run is a command for sh. Facts arrive in SUNDOWN_* variables.
	Run Command `json:"run"`
	// Dir is the folder in which it runs on the worker. Default: the spec's folder.
	Dir string `json:"dir,omitempty"`
	// Timeout is how long it may take. Default: 5m.
	Timeout Duration `json:"timeout,omitempty"`
}

// RunsOnNode reports whether the hook runs on the node, and not on the worker.
func (h Hook) RunsOnNode() bool { return h.Resource == "" && h.On != OnWorker }

// Moment is a step that hooks can precede.
type Moment string

// The moments.
const (
	BeforeDrain   Moment = "drain"
	BeforePurge   Moment = "purge"
	BeforeDestroy Moment = "destroy"
)

func (Moment) choices() []string {
	return []string{string(BeforeDrain), string(BeforePurge), string(BeforeDestroy)}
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
