package runs

import (
	"context"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// Cluster is one cluster of the fleet, also as JSON. Its Report is that of its latest run.
type Cluster struct {
	spec.Report
	Interrupted bool `json:"interrupted,omitempty"`
	// Expiry is nil for a cluster that has none, or whose spec is not known.
	Expiry *spec.SweptCluster `json:"expiry,omitempty"`
	// HasSpec is set if a spec of the cluster was seen.
	HasSpec bool `json:"hasSpec"`
	// NextRun is when a schedule of this cluster fires next.
	NextRun time.Time `json:"nextRun,omitzero"`
	// LastRefusal is absent if a run has changed something since.
	LastRefusal *Refusal `json:"lastRefusal,omitempty"`
	// LeftBehind is what a teardown left, as of its end, if that is the last run that changed something.
	LeftBehind LeftBehind `json:"leftBehind,omitzero"`
}

// Refusal is a refused run, with its first problem.
type Refusal struct {
	Time time.Time `json:"time"`
	spec.Problem
}

// LeftBehind counts what may go on costing money.
type LeftBehind struct {
	Machines      int `json:"machines"`
	LoadBalancers int `json:"loadBalancers"`
	Volumes       int `json:"volumes"`
	// Resources are those that Terraform was told to keep, that were spared, or that a cancelled run did not come to.
	Resources int `json:"resources"`
}

// Fleet gathers clusters by name.
type Fleet map[string]*Cluster

// Cluster returns the one of that name, and adds it if it is new.
func (f Fleet) Cluster(name string) *Cluster {
	if f[name] == nil {
		f[name] = &Cluster{Report: workflows.NoRun(name)}
	}
	return f[name]
}

// AddSwept adds the specs and expiries that a sweep found.
func (f Fleet) AddSwept(report spec.SweepReport) {
	for _, name := range report.WithoutExpiry {
		f.Cluster(name).HasSpec = true
	}
	for _, swept := range report.Clusters {
		// An annotation does not count beside a spec.
		if c := f.Cluster(swept.Name); swept.Template == "" || !c.HasSpec {
			c.Expiry, c.HasSpec = &swept, swept.Template == ""
		}
	}
}

// AddSchedules adds the clusters that have one.
func (f Fleet) AddSchedules(schedules []Schedule) {
	for _, s := range lists.Filter(schedules, func(s Schedule) bool { return s.Name != "" }) {
		if c := f.Cluster(s.Name); !s.Paused && len(s.Next) > 0 && (c.NextRun.IsZero() || s.Next[0].Before(c.NextRun)) {
			c.NextRun = s.Next[0]
		}
	}
}

// maxRunsRead bounds the look back past refusals, of which a sweep can make one every few minutes.
const maxRunsRead = 200

// AddRuns adds what the named cluster's runs show.
func (c *Client) AddRuns(ctx context.Context, f Fleet, name string) error {
	history, err := c.historyUntil(ctx, name, func(latest []Snapshot) bool {
		return len(latest) == maxRunsRead || endedAfterWork(latest[len(latest)-1])
	})
	if err != nil || len(history) == 0 {
		return err
	}
	cluster := f.Cluster(name)
	cluster.Report, cluster.Interrupted = history[0].Report, history[0].Interrupted
	if i := slices.IndexFunc(history, func(s Snapshot) bool { return s.Status == spec.StatusRefused && len(s.Problems) > 0 }); i >= 0 &&
		!slices.ContainsFunc(history[:i], didWork) {
		cluster.LastRefusal = &Refusal{history[i].Run.EndedAt, history[i].Problems[0]}
	}
	if last := lists.Find(history, endedAfterWork); last.Workflow == string(plan.Teardown) {
		cluster.LeftBehind = leftBehind(last.Report)
	}
	return nil
}

// didWork reports whether the run came past preflight.
func didWork(s Snapshot) bool { return len(s.Tallies) > 1 }

func endedAfterWork(s Snapshot) bool { return didWork(s) && !s.Status.Open() }

func leftBehind(r spec.Report) (left LeftBehind) {
	var machines []string
	staying := lists.Filter(r.Nodes, func(n spec.NodeReport) bool { return n.MachineStays != "" })
	for _, n := range staying {
		left.Machines, machines = left.Machines+1, append(machines, n.Machines...)
	}
	if r.Outside != nil {
		left.LoadBalancers, left.Volumes = r.Outside.LoadBalancers.KeptTotal, r.Outside.Volumes.KeptTotal
		counted := func(machine spec.External) bool {
			return slices.ContainsFunc(staying, func(n spec.NodeReport) bool { return n.Name == machine.Name })
		}
		left.Machines += r.Outside.Machines.KeptTotal - len(lists.Filter(r.Outside.Machines.Kept, counted))
	}
	if t := r.Terraform; t != nil {
		addresses, total := t.Keep, t.KeepTotal
		if r.Status == spec.StatusCancelled {
			undone := lists.Filter(t.Destroy, func(address string) bool { return !slices.Contains(t.Destroyed, address) })
			addresses, total = slices.Concat(addresses, undone), total+t.DestroyTotal-t.DestroyedTotal
		}
		left.Resources = total - len(lists.Filter(addresses, func(address string) bool { return slices.Contains(machines, address) }))
	}
	return left
}
