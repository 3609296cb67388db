package terragrunt

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/config"
)

type extraArguments struct {
	Commands, Arguments []string
	Required            []string          `json:"required_var_files"`
	Optional            []string          `json:"optional_var_files"`
	Env                 map[string]string `json:"env_vars"`
}

// blocksFor names the extra_arguments of a command.
func (c *Config) blocksFor(command string) []string {
	return lists.Filter(slices.Sorted(maps.Keys(c.Terraform.Extra)), func(name string) bool { return covers(c.Terraform.Extra[name].Commands, command) })
}

// extraEnv returns the variables that extra_arguments give to a command.
func (c *Config) extraEnv(command string) map[string]string {
	env := map[string]string{}
	for _, name := range c.blocksFor(command) {
		maps.Copy(env, c.Terraform.Extra[name].Env)
	}
	return env
}

// Environment returns that of a command, which need not be the held one.
func (u Unit) Environment(c *Config, command string, held *Held) map[string]string {
	env := maps.Clone(held.Env)
	if slices.Equal(c.blocksFor(command), c.blocksFor(held.Command)) {
		return env
	}
	for name := range c.extraEnv(held.Command) {
		delete(env, name)
		input, isVariable := strings.CutPrefix(name, "TF_VAR_")
		if value, ok := u.Env[name]; ok {
			env[name] = value
		} else if raw := string(c.Inputs[input]); isVariable && raw != "" && raw != "null" {
			text := raw
			_ = json.Unmarshal([]byte(raw), &text) // anything but a string stays JSON
			env[name] = text
		}
	}
	maps.Copy(env, c.extraEnv(command))
	return env
}

// Arguments returns the options that extra_arguments give to a command, which need not be the held one.
func (c *Config) Arguments(command string, held *Held) []string {
	names := c.blocksFor(command)
	if slices.Equal(names, c.blocksFor(held.Command)) {
		return held.Args
	}
	var groups [][]string
	for _, name := range names {
		block := c.Terraform.Extra[name]
		present := lists.Filter(block.Optional, func(path string) bool { return files.Exists(config.Resolve(c.dir, path)) })
		varFiles := lists.Map(slices.Concat(block.Required, present), func(path string) string { return "-var-file=" + path })
		if words := slices.Concat(block.Arguments, varFiles); len(words) > 0 {
			groups = append(groups, words)
		}
	}
	// The blocks are rendered by name, and only the held command shows their order. Those that it lacks come last.
	place := func(words []string) uint { return uint(slices.Index(held.Args, words[len(words)-1])) }
	slices.SortStableFunc(groups, func(a, b []string) int { return cmp.Compare(place(a), place(b)) })
	return slices.Concat(groups...)
}
