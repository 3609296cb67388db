package terraform

import (
	"context"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
)

// Checkpoint carries the status of each approved change from one attempt of Destroy to the next. Only
// that tells what an earlier attempt destroyed from what the provider no longer finds.
type Checkpoint struct {
	// Repeated is set from the second attempt on, and Earlier is what the attempts before recorded.
	Repeated bool
	Earlier  facts.Statuses
	// Note records the statuses. Save does too, and returns only once they would survive a crash.
	Note func(facts.Statuses)
	Save func(facts.Statuses) error
}

// statusTracker is one attempt's view of the approved changes.
type statusTracker struct {
	Checkpoint
	changes []facts.Change
	byKey   map[state.Key]*facts.Change
}

func newStatusTracker(j facts.TerraformJob, checkpoint Checkpoint) statusTracker {
	a := statusTracker{Checkpoint: checkpoint, changes: slices.Clone(j.Approved), byKey: map[state.Key]*facts.Change{}}
	for i := range a.changes {
		c := &a.changes[i]
		a.byKey[state.KeyOf(*c)] = c
		if i < len(a.Earlier) {
			c.Status = a.Earlier[i]
		} else if a.Repeated && c.Status == "" {
			c.Status = facts.ChangeDestroying
		}
	}
	return a
}

func (a statusTracker) statuses() facts.Statuses {
	return lists.Map(a.changes, func(c facts.Change) facts.ChangeStatus { return c.Status })
}

func (a statusTracker) set(status facts.ChangeStatus, objects ...*state.Instance) {
	for _, o := range objects {
		if c := a.byKey[o.Key]; c != nil {
			c.Status = status
		}
	}
}

// markRemoved accounts for what has left the state. Someone else took whatever no attempt had begun on.
func (a statusTracker) markRemoved(st *state.State) {
	for k, c := range a.byKey {
		switch {
		case st.ByKey[k] != nil, c.Status.Settled():
		case c.Status == facts.ChangeFound:
			c.Status = facts.ChangeNotFound
		default:
			c.Status = facts.ChangeDestroyed
		}
	}
}

// markNotFound accounts for what the provider does not find, where the cluster's end explains that.
// It returns the rest, for the run to judge, and those that were not even approved.
func (a statusTracker) markNotFound(t *destroyPlan, clusterDeleted bool) (notFound, unapproved []facts.Change) {
	a.set(facts.ChangeFound, t.planned...)
	for _, o := range t.notFound {
		switch c := a.byKey[o.Key]; {
		case c == nil:
			unapproved = append(unapproved, t.changes([]*state.Instance{o})...)
		case c.Status.Settled():
		case o.InCluster(), clusterDeleted && o.InRancher():
			c.Status = c.Status.Absent()
		default:
			notFound = append(notFound, *c)
		}
	}
	return notFound, unapproved
}

// applyDestroyPlan applies the trial's plan, and accounts for each object however that ends.
func applyDestroyPlan(tf *cli.Runner, ctx context.Context, t *destroyPlan, a statusTracker) (err error) {
	a.set(facts.ChangeDestroying, t.planned...)
	if err := a.Save(a.statuses()); err != nil {
		a.set(facts.ChangeFound, t.planned...)
		return err
	}
	last := map[string]string{}
	tf.OnApply = func(event, address string) { last[address] = event }
	if t.stateCopy != nil {
		err = t.stateCopy.Apply(ctx, t.Selection)
	} else {
		err = tf.Apply(ctx)
	}
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if st, pullErr := tf.Pull(ctx); pullErr == nil { // if not, the next attempt settles it
		a.markRemoved(st)
	}
	for _, o := range t.planned {
		switch {
		case a.byKey[o.Key] == nil, a.byKey[o.Key].Status.Settled():
		case last[o.Address] == "":
			a.set(facts.ChangeFound, o)
		case last[o.Address] == "apply_complete" && o.Deposed == "":
			a.set(facts.ChangeDestroyed, o) // although the state could not record it
		}
	}
	return err
}
