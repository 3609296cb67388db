package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxHooks = 10

var hookName = regexp.MustCompile(`^[a-zA-Z][\w-]{0,39}$`)

func (c *checker) hooks(s Spec) {
	if len(s.Hooks) > maxHooks {
		c.fail("hooks", fmt.Sprintf("has more than %d entries", maxHooks), "join those that run at the same moment into one script")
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
		if h.RunsOnNode() && s.Purge.Scope == ScopeNone {
			c.fail(key, "runs on each node, but with purge.scope none no host is contacted", "give it `on: worker`")
		}
	}
}

func (c *checker) hook(key string, h Hook, hasTerraform bool) {
	c.required(key+".run", string(h.Run), "give the command to run")
	c.required(key+".before", cmp.Or(string(h.Before), string(h.After), h.Resource),
		"set before to start, drain, purge or destroy, or after to end, or name a Terraform resource in resource")
	c.oneOf(key+".after", string(h.After), h.After.choices())
	c.oneOf(key+".role", string(h.Role), h.Role.choices())
	c.oneOf(key+".before", string(h.Before), h.Before.choices())
	c.oneOf(key+".on", string(h.On), h.On.choices())
	c.duration(key+".timeout", h.Timeout)
	if h.Dir != "" && h.RunsOnNode() {
		c.fail(key+".dir", "is for hooks on the worker", "start the command with cd instead")
	}
	if h.Before != "" && h.After != "" {
		c.fail(key+".after", "is set as well as before", "keep one of the two, or make two hooks")
	}
	if h.Resource == "" {
		return
	}
	c.resource(key+".resource", h.Resource)
	switch {
	case h.Before != "":
		c.fail(key+".resource", "is set as well as before", "keep one of the two")
	case h.After != "":
		c.fail(key+".resource", "is set as well as after", "keep one of the two")
	case h.Once:
		c.fail(key+".once", "is set, but a resource's hook runs for each instance", "remove it, or name one instance in resource")
	case h.Role != "":
		c.fail(key+".role", "is set, but a resource has no role", "remove it, or use before: destroy")
	case h.On == OnNode:
		c.fail(key+".on", "is node, but a resource has no node", "remove it, or use before: destroy")
	case !hasTerraform && !c.silenced["terraform"]:
		c.fail(key+".resource", "needs a terraform section", "add one, with the dir of the root module")
	}
}
