package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/spec"
)

const defaultSpecFile = "sundown.yaml"

// runOptions are the flags of the commands that start a run.
type runOptions struct {
	goal          plan.Goal
	request       spec.Request
	file          string
	acceptNewKeys bool
	detach        bool
	// name is the optional argument, which must be the spec's name.
	name string
}

// setArgs takes the nodes of remove-node, or the name that the other commands may be given.
func (o *runOptions) setArgs(args []string) {
	if o.goal.Runbook().NamesNodes {
		o.request.Nodes = args
	} else if len(args) > 0 {
		o.name = args[0]
	}
}

func (o *runOptions) addSpecFlags(cmd *cobra.Command) {
	addFileFlag(cmd, &o.file)
	flags := cmd.Flags()
	flags.StringVar(&o.request.Cluster, "cluster", "", "use the spec `NAME` in a shared worker's folder, instead of a file")
	flags.StringVar(&o.request.Expect, "expect", "", "refuse unless the cluster has this `UID`")
	steps := lists.Map(plan.Skippable(o.goal), func(step spec.Step) string { return string(step) })
	o.addSkipFlag(cmd, "go without `STEP[:NODE]`: "+strings.Join(steps, ", ")+" or a hook's name", steps...)
	o.addHostFlags(cmd)
	flags.BoolVar(&o.request.MissingOK, "missing-ok", false, "go on although a name matches nothing, and nothing shows that the thing is gone")
	flags.StringArrayVar(&o.request.Lose, "lose", nil, "accept losing the data called `NAME`, although what uses it stays")
	cmd.MarkFlagsMutuallyExclusive("cluster", "file")
	cmd.MarkFlagsMutuallyExclusive("cluster", "accept-new-host-keys")
}

func addFileFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", defaultSpecFile, "the spec `FILE`")
	cobra.CheckErr(cmd.MarkFlagFilename("file", "yaml", "yml", "json"))
}

func (o *runOptions) addSkipFlag(cmd *cobra.Command, usage string, steps ...string) {
	cmd.Flags().StringSliceVar(&o.request.Skip, "skip", nil, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("skip", cobra.FixedCompletions(steps, cobra.ShellCompDirectiveNoFileComp)))
}

func (o *runOptions) addHostFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.request.Dead, "dead", nil, "`NODE` will never answer again: do not wait for it, and leave it unpurged")
	flags.BoolVar(&o.request.Live, "live", false, "allow a host whose API server answers, although nothing shows which cluster it is")
	flags.BoolVar(&o.acceptNewKeys, "accept-new-host-keys", false, "trust and record host keys that are not on record yet")
}

func (o *runOptions) addApprovalFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.request.Yes, "yes", "y", false, "approve the plan without asking")
	cmd.Flags().BoolVar(&o.request.DryRun, "dry-run", false, "stop before approval, and show the plan")
	addReasonFlag(cmd, &o.request.Reason)
}

// addReviewFlags are for a plan that one command shows, and another approves.
func (o *runOptions) addReviewFlags(cmd *cobra.Command) {
	addPlanFlag(cmd, &o.request.Plan)
	cmd.Flags().BoolVar(&o.detach, "detach", false, "leave the run waiting for approval, and exit")
	cmd.MarkFlagsMutuallyExclusive("detach", "yes")
	cmd.MarkFlagsMutuallyExclusive("detach", "plan", "dry-run")
}

// job is the run that the flags ask for.
type job struct {
	runs.Job
	// spec is zero when only the worker has it.
	spec spec.Spec
	// acceptNewKeys is the flag that overrides the spec's file.
	acceptNewKeys bool
	// detach leaves the run when it waits for approval.
	detach bool
	phrase phrase
	// firstLogins are the hosts that a new run is certain to begin with.
	firstLogins []facts.Access
}

// approvesInAdvance reports whether the flags stand in for the prompt.
func (j job) approvesInAdvance() bool { return plan.ApprovesInAdvance(j.Request) }

// load reads the spec and checks the flags. It contacts nothing.
func (o *runOptions) load() (job, error) {
	if name := o.request.Cluster; name != "" {
		if o.name != "" && o.name != name {
			return job{}, fault.BadInput(fmt.Sprintf("the command names both %s and --cluster %s", o.name, name), "leave one of them out")
		}
		return o.namedJob(name), spec.ValidateName(name)
	}
	const nameTheSpec = "name its spec with -f FILE, or one in a shared worker's folder with --cluster NAME"
	s, err := loadSpec(o.file)
	switch _, missing := os.Stat(o.file); {
	case o.name != "" && missing != nil:
		return job{}, fault.BadInput(fmt.Sprintf("there is no spec for %s at %s", o.name, o.file), nameTheSpec)
	case err != nil:
		return job{}, err
	case o.name != "" && o.name != s.Name:
		return job{}, fault.BadInput(fmt.Sprintf("%s is the spec of %s, not of %s", o.file, s.Name, o.name), "check the name; or "+nameTheSpec)
	}
	j, err := o.job(s)
	if err != nil {
		return j, err
	}
	j.SpecFile, err = filepath.Abs(o.file)
	j.Request.File = j.SpecFile
	return j, err
}

func loadSpec(file string) (spec.Spec, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return spec.Spec{}, fault.BadInput("there is no spec at "+file, "write one with `sundown init --from SOURCE`, or name yours with -f FILE")
	}
	return spec.Load(file)
}

func (o *runOptions) job(s spec.Spec) (job, error) {
	_, err := plan.ParseSkips(o.goal, s, o.request.Skip, o.request.Dead)
	if err = cmp.Or(err, plan.CheckRequest(o.goal, s, o.request)); err != nil {
		return job{}, err
	}
	if o.acceptNewKeys {
		s.SSH.HostKeys = spec.HostKeysAcceptNew
	}
	j := o.namedJob(s.Name)
	j.spec, j.acceptNewKeys = s, o.acceptNewKeys
	j.Request.Spec, err = json.Marshal(s)
	return j, err
}

func (o *runOptions) namedJob(name string) job {
	j := job{Job: runs.Job{Workflow: string(o.goal), Name: name, Request: o.request}, detach: o.detach, phrase: phrase{name, "the cluster's name"}}
	j.Request.By = whoAmI()
	return j
}

// checkSpec validates a spec that was made of flags, and resolves its paths against the working folder.
func checkSpec(s spec.Spec) (spec.Spec, error) {
	data, err := json.Marshal(s)
	dir, dirErr := os.Getwd()
	if err = errors.Join(err, dirErr); err != nil {
		return s, err
	}
	return spec.Parse(data, "", dir)
}
