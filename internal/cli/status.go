package cli

import (
	"context"
	"errors"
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
	var file string
	var all bool
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show where a run stands, without resuming it",
		Long: `Status shows the latest run of the named cluster, or of the one in the spec. With
neither, it lists them all; with --json, only if given --all. It exits 0 whatever
the run's own status is, and 1 if a run's database is damaged or cannot be read.`,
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
			case len(args) == 1 && all:
				return fault.BadInput("--all takes no name", "leave one of them out")
			case len(args) == 1:
				return a.status(cmd.Context(), args[0])
			// A script gets a list only by asking for one.
			case all || noSpec != nil && !cmd.Flags().Changed("file") && !a.json:
				return a.statusOfAll(cmd.Context())
			}
			s, err := loadSpec(file)
			if err != nil {
				return err
			}
			return a.status(cmd.Context(), s.Name)
		},
	}
	addFileFlag(cmd, &file)
	cmd.Flags().BoolVar(&all, "all", false, "list the latest run of every cluster")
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

func (a *app) statusOfAll(ctx context.Context) error {
	names, err := a.runs.Names(ctx)
	if err != nil {
		return err
	}
	reports := []spec.Report{}
	var snapshots []runs.Snapshot
	var failures error
	for _, name := range names {
		snapshot, _, err := a.inspect(ctx, name)
		switch {
		case err == nil:
			reports, snapshots = append(reports, snapshot.Report), append(snapshots, snapshot)
		case !errors.Is(err, runs.ErrNoRun):
			a.say("%s: %v", name, unwrapProblem(err))
			failures = exitUnexpected
		}
	}
	switch {
	case len(snapshots) == 0 && failures != nil:
		// An empty list would be untrue: what could not be read may well hold runs.
	case a.json:
		return errors.Join(printJSON(a, reports), failures)
	default:
		ui.Runs(a.stdout, snapshots)
	}
	return failures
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
