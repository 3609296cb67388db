package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sundown/sundown/internal/expiry"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/runs"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
)

// showFleet shows what it can read, and says what it cannot.
func (a *app) showFleet(ctx context.Context, file, specDir string) error {
	fleet := runs.Fleet{}
	failure := a.forEachName(ctx, func(name string) error { return a.runs.AddRuns(ctx, fleet, name) })
	// Without the runs, "no run" would be untrue.
	if len(fleet) == 0 && failure != nil {
		return failure
	}
	failed := func(what string, err error) {
		if err != nil {
			a.say("%s cannot be listed: %v", what, unwrapProblem(err))
			failure = exitUnexpected
		}
	}
	if !a.runs.Embedded() {
		schedules, err := a.runs.Schedules(ctx)
		failed("The schedules", err)
		fleet.AddSchedules(schedules)
	}
	if !a.runs.Embedded() || specDir != "" {
		swept, err := a.runs.Sweep(ctx, spec.SweepRequest{Max: spec.DefaultSweepMax, Warn: spec.Duration(spec.DefaultSweepWarn)}, specDir)
		// A worker need not have a spec folder.
		if problem, _ := runs.AsProblem(err); problem.Code != spec.CodeBadInput || specDir != "" {
			failed("The specs", err)
		}
		fleet.AddSwept(swept)
	}
	if files.Exists(file) {
		s, err := spec.Load(file)
		if failed("The spec "+file, err); err == nil && !fleet.Cluster(s.Name).HasSpec {
			addUnswept(fleet.Cluster(s.Name), s)
		}
	}
	clusters := lists.Map(slices.Sorted(maps.Keys(fleet)), func(name string) runs.Cluster { return *fleet[name] })
	if a.json {
		return cmp.Or(printJSON(a, append([]runs.Cluster{}, clusters...)), failure)
	}
	ui.Fleet(a.stdout, clusters)
	return failure
}

// addUnswept adds a spec that lies in no worker's folder.
func addUnswept(c *runs.Cluster, s spec.Spec) {
	if c.HasSpec = true; c.Expiry == nil && (expiry.Source{Spec: s}).HasExpiry() {
		c.Expiry = &spec.SweptCluster{Name: s.Name, Expires: s.Expires, Verdict: spec.VerdictIgnored, Reason: "its spec is in no folder that is swept"}
	}
}
