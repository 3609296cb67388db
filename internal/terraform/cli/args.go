package cli

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/shlex"

	"github.com/sundown/sundown/internal/terraform/config"
)

// cliArgs are the options in one of the TF_CLI_ARGS variables.
type cliArgs struct {
	name        string
	variables   []config.VariableOption
	parallelism int
	lockTimeout string
}

// shellArgs are the options that the environment sets for the commands that can change a plan.
type shellArgs struct{ all, plan, apply, destroy cliArgs }

func readShellArgs(env map[string]string) (s shellArgs, err error) {
	err = errors.Join(s.all.read(env, "TF_CLI_ARGS"), s.plan.read(env, "TF_CLI_ARGS_plan"),
		s.apply.read(env, "TF_CLI_ARGS_apply"), s.destroy.read(env, "TF_CLI_ARGS_destroy"))
	return s, err
}

var (
	// displayOptions change only how Terraform talks to a terminal, which it never has here.
	displayOptions = []string{"no-color", "input", "auto-approve", "compact-warnings", "json", "detailed-exitcode",
		"concise", "consolidate-warnings", "consolidate-errors", "deprecation"}
	valueOptions = []string{"var", "var-file", "parallelism", "lock-timeout"}
)

// read parses one variable. Its errors quote no value, since one may be a secret.
func (a *cliArgs) read(env map[string]string, name string) error {
	place := name + " where Sundown runs"
	words, err := shlex.Split(env[name])
	if err != nil {
		return misconfigured("correct "+place, "cannot split %s into words: %v", name, err)
	}
	return a.parse(words, name, place)
}

// parse adds the options that it can, and returns the error for the first that it cannot.
// A message calls their source by its name, and a fix by its place.
func (a *cliArgs) parse(words []string, name, place string) (first error) {
	a.name = name
	for ; len(words) > 0; words = words[1:] {
		option, isOption := strings.CutPrefix(words[0], "-")
		flag, value, joined := strings.Cut(strings.TrimPrefix(option, "-"), "=")
		if isOption && !joined && len(words) > 1 && slices.Contains(valueOptions, flag) {
			words, value = words[1:], words[1]
		}
		var err error
		switch on, _ := strconv.ParseBool(cmp.Or(value, "true")); {
		case !isOption:
			err = misconfigured("correct "+place, "%s holds a word that is not an option", name)
		case slices.Contains(valueOptions, flag):
			if !a.set(flag, value) {
				err = misconfigured("correct "+place, "-%s in %s has no valid value", flag, name)
			}
		case flag == "lock" || flag == "refresh":
			if !on {
				err = refuseOption(name, place, flag+"=false")
			}
		case !slices.Contains(displayOptions, flag):
			err = refuseOption(name, place, flag)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (a *cliArgs) set(flag, value string) (valid bool) {
	var err error
	switch flag {
	case "parallelism":
		a.parallelism, err = strconv.Atoi(value)
		return err == nil && a.parallelism > 0
	case "lock-timeout":
		a.lockTimeout = value
		_, err = time.ParseDuration(value)
		return err == nil
	}
	a.variables = append(a.variables, config.VariableOption{Flag: flag, Value: value})
	return value != "" && (flag == "var-file" || strings.Contains(value, "="))
}

func refuseOption(name, place, option string) error {
	fix := "take it out of " + place
	switch option {
	case "target", "target-file", "exclude", "exclude-file":
		fix += ", and say what goes in terraform.targets and terraform.keep"
	case "state", "state-out":
		fix = "name that state as the path of a local backend, run init, and then " + fix
	}
	return misconfigured(fix, "%s holds -%s, which Sundown cannot honour: it makes its own plans, of the backend's state, locked and refreshed", name, option)
}

// merged returns the options of an apply plan, or of a destroy plan. Several commands can make each, so those that set
// variables must agree on them. To read the state, the first will do.
func (s shellArgs) merged(purpose Purpose) (cliArgs, error) {
	commands := []cliArgs{s.destroy, s.apply, s.plan}
	if purpose == ToApply {
		commands = commands[1:]
	}
	merged := cliArgs{parallelism: s.all.parallelism, lockTimeout: s.all.lockTimeout}
	for _, c := range commands {
		merged.parallelism, merged.lockTimeout = cmp.Or(merged.parallelism, c.parallelism), cmp.Or(merged.lockTimeout, c.lockTimeout)
		switch {
		case merged.variables == nil:
			merged.name, merged.variables = c.name, c.variables
		case purpose != ToRead && c.variables != nil && !slices.Equal(c.variables, merged.variables):
			return merged, misconfigured("give both the same -var and -var-file options, or unset one of them",
				"%s and %s set different variables, and Sundown cannot tell which you mean", merged.name, c.name)
		}
	}
	// Terraform puts a command's own options first, and the last value wins.
	merged.variables = slices.Concat(merged.variables, s.all.variables)
	return merged, nil
}

// variables are all that any command is given.
func (s shellArgs) variables() []config.VariableOption {
	return slices.Concat(s.destroy.variables, s.apply.variables, s.plan.variables, s.all.variables)
}
