package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

func newHistory(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [NAME [RUN]]",
		Short: "List the runs that are on record, or show one whole",
		Long: `History lists every run of the named cluster, or of all clusters, the latest
first. With a RUN from that list it shows that one whole: who started and approved
it, its overrides and hooks, and what was removed, kept and lost.

With --json or --markdown, each run in the list is given whole too.`,
		Example: `  sundown history
  sundown history staging 5be2c9a1
  sundown history staging --markdown > record.md`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeName,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.runs.Embedded() {
				a.hintAtServe(cmd.Context())
			}
			if len(args) == 0 {
				return a.historyOfAll(cmd.Context())
			}
			history, err := a.runs.History(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if len(args) == 2 {
				return a.showRun(history, args[0], args[1])
			}
			return a.showHistory(history)
		},
	}
	a.addMarkdownFlag(cmd, "print the runs as Markdown on stdout")
	return cmd
}

func (a *app) historyOfAll(ctx context.Context) error {
	var all []runs.Snapshot
	err := a.forEachName(ctx, func(name string) error {
		history, err := a.runs.History(ctx, name)
		if err == nil {
			all = append(all, history...)
		}
		return err
	})
	// An empty list would be untrue: what could not be read may well hold runs.
	if len(all) == 0 && err != nil {
		return err
	}
	slices.SortStableFunc(all, runs.LatestFirst)
	return cmp.Or(a.showHistory(all), err)
}

// forEachName visits each cluster that has had a run. It says which cannot be read, and goes on.
func (a *app) forEachName(ctx context.Context, visit func(name string) error) error {
	names, failure := a.runs.Names(ctx)
	for _, name := range names {
		if err := visit(name); err != nil && !errors.Is(err, runs.ErrNoRun) {
			a.say("%s: %v", name, unwrapProblem(err))
			failure = exitUnexpected
		}
	}
	return failure
}

func (a *app) showHistory(history []runs.Snapshot) error {
	switch {
	case a.json:
		return printJSON(a, append([]spec.Report{}, lists.Map(history, func(s runs.Snapshot) spec.Report { return s.Report })...))
	case a.markdown:
		ui.RecordsMarkdown(a.stdout, history...)
	default:
		ui.History(a.stdout, history)
	}
	return nil
}

func (a *app) showRun(history []runs.Snapshot, name, id string) error {
	id = strings.ToLower(id)
	found := lists.Filter(history, func(s runs.Snapshot) bool { return s.Run.ID == id || ui.ShortID(s.Run.ID) == id })
	switch {
	case len(found) != 1:
		return fault.BadInput(fmt.Sprintf("%s has no run %q on record", name, id), fmt.Sprintf("take one from the first column of `sundown history %s`", name))
	case a.json:
		return printJSON(a, found[0].Report)
	case a.markdown:
		ui.RecordsMarkdown(a.stdout, found[0])
	default:
		ui.Record(a.stdout, found[0])
	}
	return nil
}
