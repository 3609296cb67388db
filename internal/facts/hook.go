package facts

// HookContext are what a hook is told. They reach it as variables, and never as shell text.
type HookContext struct {
	Cluster  string `json:"cluster"`
	Node     string `json:"node,omitempty"`
	Address  string `json:"address,omitempty"`
	Resource string `json:"resource,omitempty"`
}
