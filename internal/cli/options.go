package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

const defaultSpecFile = "sundown.yaml"

// runOptions are the flags of the commands that start a run.
type runOptions struct {
	goal          plan.Goal
	request       spec.Request
	file          string
	acceptNewKeys bool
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
}
