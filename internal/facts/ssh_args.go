package facts

import "github.com/sundown/sundown/spec"

// SSHArgs is how a source's own tool reaches a node, where one bastion cannot say it. It may hold a secret, so it is
// never stored: a node has only a reference to it (see ProxyItem), which the worker reads as JSON for each login.
type SSHArgs struct {
	// Dir is where the tool runs ssh.
	Dir string `json:"dir"`
	// ConfigFile is the value of -F, and Options are those of -o, as NAME=VALUE.
	ConfigFile string   `json:"configFile,omitempty"`
	Options    []string `json:"options,omitempty"`
	// Jumps replace the configuration's route. The first is the nearest to us.
	Jumps []spec.Bastion `json:"jumps,omitempty"`
}
