package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/config"
)

// variablesSince is the first minor version of each program in which a command takes -var and -var-file. Zero is never.
// Every version takes them in plan and refresh.
var variablesSince = map[string]struct{ terraform, tofu int }{
	"apply":          {terraform: 10, tofu: 11}, // of a saved plan
	"show":           {terraform: 15, tofu: 8},
	"state pull":     {terraform: 15, tofu: 8},
	"state push":     {terraform: 15, tofu: 8},
	"workspace list": {tofu: 8},
}

// variables returns the -var and -var-file options. Those of terraform.varFiles come last, as on a command line.
func (r *Runner) variables() []config.VariableOption {
	return slices.Concat(r.args.variables, lists.Map(r.section.VarFiles, config.AsVarFile))
}

// addOptions gives a command its options in its environment, where they keep their order and stay out of the process list.
func (r *Runner) addOptions(ctx context.Context, verb string, env map[string]string) error {
	words := lists.Map(r.variables(), config.VariableOption.String)
	switch {
	case verb == "refresh" && r.args.parallelism > 0:
		words = append(words, "-parallelism="+strconv.Itoa(r.args.parallelism))
	case verb == "plan" || verb == "refresh":
	case verb == "version" || len(words) == 0:
		return nil
	default:
		if takes, err := r.takesVariables(ctx, verb); err != nil || !takes {
			if r.Config.Encrypts() { // before 1.11, OpenTofu needs the passphrase for a saved plan, and refuses options
				for name, text := range r.Config.TextVariables(r.variables()) {
					env["TF_VAR_"+name] = text
				}
			}
			return err
		}
	}
	env["TF_CLI_ARGS_"+strings.ReplaceAll(verb, " ", "_")] = strings.Join(words, " ")
	return nil
}

// takesVariables reports whether a command that makes no plan is to be given the variables. It may need them
// for a backend, a module's source, an encryption key or a value that no plan file holds.
func (r *Runner) takesVariables(ctx context.Context, verb string) (bool, error) {
	tofu, err := r.isTofu(ctx)
	if verb == "show" && r.Config.Encrypts() {
		verb = "apply" // so that preflight proves that the apply will have its key
	}
	since := variablesSince[verb].tofu
	if !tofu {
		// Some versions take a value for changed when only its type differs from the plan's, so none is passed without need.
		if !r.Config.HasVariablesOutsidePlans() {
			return false, err
		}
		since = variablesSince[verb].terraform
	}
	return since > 0 && r.version.atLeast(1, since), err
}
