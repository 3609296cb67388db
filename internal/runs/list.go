package runs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// WithLatest calls use with the latest run of the named cluster. It creates no database.
func (c *Client) WithLatest(ctx context.Context, name string, use func(context.Context, *Session, Run) error) error {
	if err := spec.ValidateName(name); err != nil {
		return err
	}
	noRun := fault.BadInput(name+" has no run", "list the runs with `sundown status --all`")
	if c.Embedded() {
		if stored, err := HasDatabase(name); !stored {
			return cmp.Or[error](err, noRun)
		}
	}
	return c.WithSession(ctx, name, func(ctx context.Context, s *Session) error {
		run, err := s.find(ctx, name)
		if errors.Is(err, ErrNoRun) {
			return errors.Join(err, noRun)
		} else if err != nil {
			return err
		}
		return use(ctx, s, run)
	})
}

// Inspect returns the state of a run, open or ended. It starts no activity worker, and so resumes nothing.
func (s *Session) Inspect(ctx context.Context, run Run) (snapshot Snapshot, err error) {
	if !run.Open {
		snapshot.Report, err = s.Result(ctx, run.Handle)
		return snapshot, err
	}
	if err := s.RequireWorker(ctx); err != nil {
		return snapshot, err
	}
	if snapshot, err = s.snapshot(ctx, run.Handle); s.holdsServer() {
		snapshot.Waits, snapshot.Interrupted = nil, snapshot.Status == spec.StatusRunning
	}
	return snapshot, err
}

// Names lists the clusters that have had a run.
func (c *Client) Names(ctx context.Context) (names []string, err error) {
	if c.Embedded() {
		return EmbeddedNames()
	}
	err = c.WithSession(ctx, "", func(ctx context.Context, s *Session) error {
		executions, err := s.executions(ctx, "TaskQueue = '"+workflows.TaskQueue+"'")
		for _, execution := range executions {
			name, ours := strings.CutPrefix(execution.GetWorkflowId(), workflows.ID(""))
			if ours && spec.ValidateName(name) == nil {
				names = append(names, name)
			}
		}
		return err
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// executions lists every page of the runs that match a visibility query.
func (s *Session) executions(ctx context.Context, query string) (all []*common.WorkflowExecution, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query}
	for {
		page, err := s.client.ListWorkflow(ctx, request)
		for _, run := range page.GetExecutions() {
			all = append(all, run.GetExecution())
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return all, err
		}
	}
}

// EmbeddedNames lists the clusters that have an embedded database.
func EmbeddedNames() ([]string, error) {
	dir, err := engine.Home(clustersFolder)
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

// HasDatabase reports whether the named cluster has an embedded database. It is false with an error.
func HasDatabase(name string) (bool, error) {
	names, err := EmbeddedNames()
	return slices.Contains(names, name), err
}

// storedRemovals reads what earlier runs removed from the cluster's own database, for a dry run on a server in memory.
func (c *Client) storedRemovals(ctx context.Context, name string) (removals []plan.Removal, err error) {
	if stored, err := HasDatabase(name); !stored {
		return nil, err
	}
	err = c.WithSession(ctx, name, func(ctx context.Context, s *Session) (err error) {
		removals, err = activities.Removals(ctx, s.client, workflows.ID(name), "")
		return err
	})
	return removals, err
}
