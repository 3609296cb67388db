package terraform

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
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

// statusTracker follows the status of each approved change during one attempt.
type statusTracker struct {
	Checkpoint
	changes []facts.Change
	byKey   map[state.Key]*facts.Change
}

func newStatusTracker(j facts.TerraformJob, checkpoint Checkpoint) statusTracker {
	tracker := statusTracker{Checkpoint: checkpoint, changes: slices.Clone(j.Approved), byKey: map[state.Key]*facts.Change{}}
	for i := range tracker.changes {
		c := &tracker.changes[i]
		tracker.byKey[state.KeyOf(*c)] = c
		if i < len(tracker.Earlier) {
			c.Status = tracker.Earlier[i]
		} else if tracker.Repeated && c.Status == "" {
			c.Status = facts.ChangeDestroying
		}
	}
	return tracker
}

func (tracker statusTracker) statuses() facts.Statuses {
	return lists.Map(tracker.changes, func(c facts.Change) facts.ChangeStatus { return c.Status })
}

// destroyedAny reports whether any attempt has destroyed something that was still there when the job was given.
func (tracker statusTracker) destroyedAny(j facts.TerraformJob) bool {
	return slices.ContainsFunc(j.Approved, func(c facts.Change) bool {
		return !c.Status.Settled() && tracker.byKey[state.KeyOf(c)].Status == facts.ChangeDestroyed
	})
}

func (tracker statusTracker) set(status facts.ChangeStatus, instances ...*state.Instance) {
	for _, o := range instances {
		if c := tracker.byKey[o.Key]; c != nil {
			c.Status = status
		}
	}
}

// markRemoved marks what has left the state. If no attempt had queued it, someone else removed it.
func (tracker statusTracker) markRemoved(st *state.State) {
	for k, c := range tracker.byKey {
		switch {
		case st.ByKey[k] != nil, c.Status.Settled():
		case c.Status == facts.ChangeFound:
			c.Status = facts.ChangeNotFound
		default:
			c.Status = facts.ChangeDestroyed
		}
	}
}

// markNotFound marks what the provider no longer finds because the cluster is gone. It returns the rest of what was not
// found, for the workflow to decide on, and separately what was never approved.
func (tracker statusTracker) markNotFound(p *destroyPlan, clusterDeleted bool) (notFound, unapproved []facts.Change) {
	tracker.set(facts.ChangeFound, p.planned...)
	for _, o := range p.notFound {
		switch c := tracker.byKey[o.Key]; {
		case c == nil:
			unapproved = append(unapproved, p.changes([]*state.Instance{o})...)
		case c.Status.Settled():
		case o.InCluster(), clusterDeleted && o.InRancher():
			c.Status = c.Status.Absent()
		default:
			c.Provider = o.Provider // an approval from v0.1.0 has none
			notFound = append(notFound, *c)
		}
	}
	return notFound, unapproved
}
