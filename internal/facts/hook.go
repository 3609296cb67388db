package facts

// HookContext is what a hook is told. It reaches the hook as variables, and never as shell text.
type HookContext struct {
	Cluster  string `json:"cluster"`
	Node     string `json:"node,omitempty"`
	Address  string `json:"address,omitempty"`
	Resource string `json:"resource,omitempty"`
}
