package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/fault"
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
	snapshot, err := a.look(ctx, name)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, snapshot.Report)
	}
	ui.Status(a.stdout, snapshot)
	return nil
}

func (a *app) statusOfAll(ctx context.Context) error {
	names, err := a.names(ctx)
	if err != nil {
		return err
	}
	reports := []spec.Report{}
	var snapshots []ui.Snapshot
	var failures error
	for _, name := range names {
		snapshot, err := a.look(ctx, name)
		switch {
		case err == nil:
			reports, snapshots = append(reports, snapshot.Report), append(snapshots, snapshot)
		case !errors.Is(err, errNoRun):
			a.say("%s: %v", name, problemOr(err))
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

// look starts no activity worker, and so resumes nothing.
func (a *app) look(ctx context.Context, name string) (snapshot ui.Snapshot, err error) {
	err = a.withRun(ctx, name, func(ctx context.Context, s *session, run found) (err error) {
		if !run.open {
			snapshot.Report, err = s.result(ctx, run.handle)
			return err
		}
		if snapshot, err = s.snapshot(ctx, run.handle); s.holder() {
			snapshot.Waits, snapshot.Paused = nil, true
		}
		return err
	})
	return snapshot, err
}
