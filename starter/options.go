package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

const defaultSpecFile = "sundown.yaml"

// runOptions are the flags of the commands that start a run.
type runOptions struct {
	request       spec.Request
	file          string
	acceptNewKeys bool
}

func (o *runOptions) addSpecFlags(cmd *cobra.Command) {
	addFileFlag(cmd, &o.file)
	flags := cmd.Flags()
	flags.StringVar(&o.request.Cluster, "cluster", "", "use the spec `NAME` in a shared worker's folder, instead of a file")
	flags.StringVar(&o.request.Expect, "expect", "", "refuse unless the cluster has this `UID`")
	o.addCheckFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("cluster", "file")
	cmd.MarkFlagsMutuallyExclusive("cluster", "accept-new-host-keys")
}

func addFileFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVarP(file, "file", "f", defaultSpecFile, "the spec `FILE`")
	cobra.CheckErr(cmd.MarkFlagFilename("file", "yaml", "yml", "json"))
}

func (o *runOptions) addCheckFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.request.Skip, "skip", nil, "go without `STEP[:NODE]`: drain, delete, purge, destroy or a hook's name")
	flags.StringSliceVar(&o.request.Dead, "dead", nil, "`NODE` will never answer again: do not wait for it, and leave it unpurged")
	flags.BoolVar(&o.request.Live, "live", false, "allow a host whose API server answers, although nothing shows which cluster it is")
	flags.BoolVar(&o.acceptNewKeys, "accept-new-host-keys", false, "trust and record host keys that are not on record yet")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("skip",
		cobra.FixedCompletions([]string{"drain", "delete", "purge", "destroy"}, cobra.ShellCompDirectiveNoFileComp)))
}

func (o *runOptions) addApprovalFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.request.Yes, "yes", "y", false, "approve the plan without asking")
	cmd.Flags().BoolVar(&o.request.DryRun, "dry-run", false, "stop before approval, and show the plan")
}

// job is a run that a command wants.
type job struct {
	workflow string
	name     string
	request  spec.Request
	// spec is zero when only the worker has it, and file is empty when it came from flags.
	spec spec.Spec
	file string
	// acceptNewKeys is the flag that overrides the file.
	acceptNewKeys bool
	// phrase is what a person types to approve, and phraseIs says what that is.
	phrase, phraseIs string
}

// load reads the spec and checks the flags. It contacts nothing.
func (o *runOptions) load(workflow string) (job, error) {
	if name := o.request.Cluster; name != "" {
		return namedJob(workflow, name, o.request), spec.ValidateName(name)
	}
	s, err := loadSpec(o.file)
	if err != nil {
		return job{}, err
	}
	j, err := o.job(workflow, s)
	if err != nil {
		return j, err
	}
	j.file, err = filepath.Abs(o.file)
	return j, err
}

func loadSpec(file string) (spec.Spec, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return spec.Spec{}, usage("there is no spec at "+file, "write one with `sundown init --from SOURCE`, or name yours with -f FILE")
	}
	return spec.Load(file)
}

func (o *runOptions) job(workflow string, s spec.Spec) (job, error) {
	_, err := plan.ParseSkips(plan.Goal(workflow), s, o.request.Skip, o.request.Dead)
	if err = cmp.Or(err, plan.CheckRequest(plan.Goal(workflow), s, o.request)); err != nil {
		return job{}, err
	}
	if o.acceptNewKeys {
		s.SSH.HostKeys = spec.HostKeysAcceptNew
	}
	j := namedJob(workflow, s.Name, o.request)
	j.spec, j.acceptNewKeys = s, o.acceptNewKeys
	j.request.Spec, err = json.Marshal(s)
	return j, err
}

func namedJob(workflow, name string, request spec.Request) job {
	return job{workflow: workflow, name: name, request: request, phrase: name, phraseIs: "the cluster's name"}
}
