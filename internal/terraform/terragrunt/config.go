package terragrunt

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/terraform/config"
)

// Config is a unit's configuration with all its includes, as `terragrunt render` prints it. It holds secrets.
type Config struct {
	// Binary is the unit's terraform_binary.
	Binary    string `json:"terraform_binary"`
	Inputs    map[string]json.RawMessage
	Locals    map[string]json.RawMessage
	Generate  map[string]generated
	Terraform struct {
		Before map[string]Hook           `json:"before_hook"`
		After  map[string]Hook           `json:"after_hook"`
		Error  map[string]Hook           `json:"error_hook"`
		Extra  map[string]extraArguments `json:"extra_arguments"`
	}
	RemoteState struct {
		Generate           struct{ Path string }
		Config, Encryption json.RawMessage
	} `json:"remote_state"`
	Dependency map[string]struct {
		MocksFor []string `json:"mock_outputs_allowed_terraform_commands"`
	}
	Exclude struct {
		If      bool
		NoRun   bool `json:"no_run"`
		Actions []string
	}

	dir string
	// evaluated is a time after Terragrunt evaluated all of it.
	evaluated time.Time
}

// Hook is a command that Terragrunt runs before or after Terraform.
type Hook struct {
	Name              string
	Commands, Execute []string
	Dir               string `json:"working_dir"`
	If                *bool
}

// Check returns an error if the hook's program is not there.
func (h Hook) Check(held *Held) error {
	if len(h.Execute) == 0 || h.If != nil && !*h.If {
		return nil
	}
	program := h.Execute[0]
	if strings.Contains(program, "/") {
		program = config.Resolve(config.Resolve(held.Dir, h.Dir), program)
	}
	_, err := exec.LookPath(program)
	return err
}

type generated struct {
	Path, Contents string
	IfExists       string `json:"if_exists"`
	Disable        bool
}

const render = "render"

// Render has Terragrunt evaluate the unit. Terraform and private are as for Hold. With no Terraform, no dependency has outputs.
func (u Unit) Render(ctx context.Context, terraform, private string) (*Config, error) {
	out, err := u.render(ctx, terraform, private, "--json")
	if err != nil {
		return nil, err
	}
	// It is the end of the last line, after whatever run_cmd has printed.
	out = bytes.TrimSpace(out)
	for line := out[bytes.LastIndexByte(out, '\n')+1:]; len(line) > 0; line = line[1:] {
		if c := (&Config{dir: u.Dir, evaluated: time.Now()}); line[0] == '{' && json.Unmarshal(line, c) == nil {
			return c, nil
		}
	}
	return nil, Error{Command: render, Output: "it printed no configuration"}
}

var hookHeader = regexp.MustCompile(`(?m)^  ((?:before|after|error)_hook ".*") \{$`)

// RepeatedHook returns the type and name of a hook that the unit has more than once, or "".
// Terragrunt runs them all, and renders the settings of only the last. Only its HCL shows that there are others.
func (u Unit) RepeatedHook(ctx context.Context, terraform, private string, c *Config) (string, error) {
	if len(c.Terraform.Before)+len(c.Terraform.After)+len(c.Terraform.Error) == 0 {
		return "", nil
	}
	out, err := u.render(ctx, terraform, private, "--format=hcl")
	if err != nil {
		return "", err
	}
	seen := map[string]bool{}
	for _, match := range hookHeader.FindAllStringSubmatch(string(out), -1) {
		if seen[match[1]] {
			return match[1], nil
		}
		seen[match[1]] = true
	}
	return "", nil
}

// covers reports whether a list of commands has this one. A list that has render was made with get_terraform_command().
func covers(commands []string, command string) bool {
	return slices.Contains(commands, command) || slices.Contains(commands, render)
}

// Hooks returns those that may run with a command. One whose `if` is false is among them, since that may depend on the command.
func (c *Config) Hooks(command string) []Hook {
	return hooksFor(command, c.Terraform.Before, c.Terraform.After, c.Terraform.Error)
}

// AfterHooks returns those of them that follow a command which has succeeded.
func (c *Config) AfterHooks(command string) []Hook { return hooksFor(command, c.Terraform.After) }

func hooksFor(command string, kinds ...map[string]Hook) (hooks []Hook) {
	for _, byName := range kinds {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			if covers(byName[name].Commands, command) {
				hooks = append(hooks, byName[name])
			}
		}
	}
	return hooks
}

// Excludes reports whether Terragrunt would not run the command in this unit.
func (c *Config) Excludes(command string) bool {
	return c.Exclude.If && c.Exclude.NoRun && slices.Contains(c.Exclude.Actions, command)
}

// MocksOnlyIn reports whether a dependency may get mock outputs in one command, and not in the other.
func (c *Config) MocksOnlyIn(command, other string) bool {
	for _, d := range c.Dependency {
		if slices.Contains(d.MocksFor, command) && !slices.Contains(d.MocksFor, other) {
			return true
		}
	}
	return false
}

// IsProgram reports whether a program's name is Terragrunt's.
func IsProgram(path string) bool { return strings.HasPrefix(filepath.Base(path), "terragrunt") }
