package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

func newStatus(a *app) *cobra.Command {
	var file, specs string
	var all bool
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show where a run stands, without resuming it",
		Long: `Status shows the latest run of the named cluster, or of the one in the spec. With
neither, it lists the fleet; with --json, only if given --all. The fleet is each
cluster that has a spec, a run or a schedule: its state, its expiry, whom it waits
for, its last refusal, and what its teardown left that may cost money.

It exits 0 whatever a run's own status is, and 1 if something cannot be read.`,
		Example: `  sundown status
  sundown status staging --json | jq -r .status
  sundown status --all`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.runs.Embedded() {
				a.hintAtServe(cmd.Context())
			}
			_, noSpec := os.Stat(file)
			switch {
			case specs != "" && (!all || !a.runs.Embedded()):
				return fault.BadInput("--specs goes with --all, and only where no Temporal is configured", "add --all; or leave out --specs, and the worker's own folder is read")
			case len(args) == 1 && all:
				return fault.BadInput("--all takes no name", "leave one of them out")
			case len(args) == 1:
				return a.status(cmd.Context(), args[0])
			// A script gets a list only by asking for one.
			case all || noSpec != nil && !cmd.Flags().Changed("file") && !a.json:
				return a.showFleet(cmd.Context(), file, specs)
			}
			s, err := loadSpec(file)
			if err != nil {
				return err
			}
			return a.status(cmd.Context(), s.Name)
		},
	}
	addFileFlag(cmd, &file)
	cmd.Flags().BoolVar(&all, "all", false, "list every cluster that has a spec, a run or a schedule")
	cmd.Flags().StringVar(&specs, "specs", "", "with --all and no server, also list the specs in this `DIR`")
	cobra.CheckErr(cmd.MarkFlagDirname("specs"))
	return cmd
}

func (a *app) status(ctx context.Context, name string) error {
	snapshot, run, err := a.inspect(ctx, name)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, snapshot.Report)
	}
	a.printer.ResumeCommand = resumeCommand(run, snapshot.Report)
	a.printer.Status(a.stdout, snapshot)
	return nil
}

func (a *app) inspect(ctx context.Context, name string) (snapshot runs.Snapshot, latest runs.Run, err error) {
	err = a.runs.WithLatest(ctx, name, func(ctx context.Context, s *runs.Session, run runs.Run) (err error) {
		latest = run
		snapshot, err = s.Inspect(ctx, run)
		return err
	})
	return snapshot, latest, err
}

// resumeCommand is the command that started a run. One that was started by a schedule, a sweep,
// the temporal CLI or an earlier release has none on record, and gets the nearest that its report allows.
func resumeCommand(run runs.Run, report spec.Report) string {
	if run.Command != "" {
		return run.Command
	}
	words := []string{"sundown", ui.CommandOf(report)}
	if words[1] == "remove-node" {
		words = append(words, lists.Map(report.Nodes, func(n spec.NodeReport) string { return n.Name })...)
	}
	switch {
	case words[1] == "purge":
		return "sundown purge HOST...  # with the hosts and flags that started the run"
	case run.SpecFile != "":
		return shellText(append(words, "-f", run.SpecFile)...) + "  # and any other flags that started the run"
	}
	return shellText(append(words, "--cluster", report.Name)...) + "  # or -f FILE, and any other flags that started the run"
}

// hintAtServe is for someone who looks at the embedded server while their runs are on `sundown serve`.
func (a *app) hintAtServe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := serveEndpoint(ctx); err == nil {
		a.say("`sundown serve` is running, and its runs are not shown here. To see them, first run: eval \"$(sundown env)\"")
	}
}

// completeName offers only the embedded server's runs, since completion must not wait for a server.
func completeName(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	names, err := runs.EmbeddedNames()
	if err != nil || len(args) > 0 {
		names = nil
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
