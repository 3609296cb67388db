package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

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

const maxHooks = 10

var hookName = regexp.MustCompile(`^[a-zA-Z][\w-]{0,39}$`)

func (c *checker) hooks(s Spec) {
	if len(s.Hooks) > maxHooks {
		c.fail("hooks", "has more than 10 entries", "join those that run at the same moment into one script")
		return
	}
	for i, h := range s.Hooks {
		key := item("hooks", i)
		c.required(key+".name", h.Name, "give the hook a name, such as name: leave-consul")
		switch {
		case !hookName.MatchString(h.Name):
			c.fail(key+".name", "is not a valid name", "use at most 40 letters, digits, hyphens and underscores, and start with a letter")
		case !Step(strings.ToLower(h.Name)).IsHook():
			c.fail(key+".name", "is the name of a step", "choose another name")
		case slices.ContainsFunc(s.Hooks[:i], func(other Hook) bool { return strings.EqualFold(other.Name, h.Name) }):
			c.fail(key+".name", "is the name of an earlier hook", "give each hook a name of its own")
		}
		c.hook(key, h, s.Terraform != nil)
	}
}

func (c *checker) hook(key string, h Hook, hasTerraform bool) {
	c.required(key+".run", string(h.Run), "give the command to run")
	c.required(key+".before", cmp.Or(string(h.Before), h.Resource), "set before to drain, purge or destroy, or name a Terraform resource in resource")
	c.oneOf(key+".before", string(h.Before), h.Before.choices())
	c.oneOf(key+".on", string(h.On), h.On.choices())
	c.duration(key+".timeout", h.Timeout)
	if h.Dir != "" && h.RunsOnNode() {
		c.fail(key+".dir", "is for hooks on the worker", "start the command with cd instead")
	}
	if h.Resource == "" {
		return
	}
	c.resource(key+".resource", h.Resource)
	switch {
	case h.Before != "":
		c.fail(key+".resource", "is set as well as before", "keep one of the two")
	case h.On == OnNode:
		c.fail(key+".on", "is node, but a resource has no node", "remove it, or use before: destroy")
	case !hasTerraform && !c.excused["terraform"]:
		c.fail(key+".resource", "needs a terraform section", "add one, with the dir of the root module")
	}
}
