package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// embedded reports whether runs live in this process's own server, since no Temporal is configured.
func (a *app) embedded() (bool, error) {
	options, err := a.shared()
	return options.HostPort == "", err
}

// withRun is withLatest for a use that needs an open run to answer.
func (a *app) withRun(ctx context.Context, name string, use func(context.Context, *session, found) error) error {
	return a.withLatest(ctx, name, func(ctx context.Context, s *session, run found) error {
		if run.open {
			if err := s.needWorker(ctx); err != nil {
				return err
			}
		}
		return use(ctx, s, run)
	})
}

// withLatest calls use with the latest run of the named cluster. It creates no database.
func (a *app) withLatest(ctx context.Context, name string, use func(context.Context, *session, found) error) error {
	if err := spec.ValidateName(name); err != nil {
		return err
	}
	if embedded, err := a.embedded(); err != nil {
		return err
	} else if embedded {
		if names, err := embeddedNames(); err != nil {
			return err
		} else if !slices.Contains(names, name) {
			return noRun(name)
		}
	}
	return a.withSession(ctx, name, func(ctx context.Context, s *session) error {
		run, err := s.find(ctx, name)
		if errors.Is(err, errNoRun) {
			return errors.Join(err, noRun(name))
		}
		if err != nil {
			return err
		}
		return use(ctx, s, run)
	})
}

func noRun(name string) error {
	return fault.BadInput(name+" has no run", "list the runs with `sundown status --all`")
}

// names lists the clusters that have had a run.
func (a *app) names(ctx context.Context) (names []string, err error) {
	if embedded, err := a.embedded(); err != nil {
		return nil, err
	} else if embedded {
		return embeddedNames()
	}
	err = a.withSession(ctx, "", func(ctx context.Context, s *session) error {
		request := &workflowservice.ListWorkflowExecutionsRequest{Query: "TaskQueue = '" + workflows.TaskQueue + "'"}
		for {
			page, err := s.client.ListWorkflow(ctx, request)
			for _, run := range page.GetExecutions() {
				name, ours := strings.CutPrefix(run.GetExecution().GetWorkflowId(), workflows.ID(""))
				if ours && spec.ValidateName(name) == nil {
					names = append(names, name)
				}
			}
			if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
				return err
			}
		}
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func embeddedNames() ([]string, error) {
	dir, err := clustersDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if engine.Exists(filepath.Join(dir, entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// completeName offers the embedded runs only: completion must not wait for a server.
func completeName(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	names, err := embeddedNames()
	if err != nil || len(args) > 0 {
		names = nil
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// storedRemovals reads the cluster's own database, for a dry run on a server in memory.
func (a *app) storedRemovals(ctx context.Context, name string) (removals []plan.Removal, err error) {
	if names, err := embeddedNames(); err != nil || !slices.Contains(names, name) {
		return nil, err
	}
	err = a.withSession(ctx, name, func(ctx context.Context, s *session) (err error) {
		removals, err = activities.Removals(ctx, s.client, workflows.ID(name), "")
		return err
	})
	return removals, err
}
