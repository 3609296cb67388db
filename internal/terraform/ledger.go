package terraform

import (
	"context"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/plan"
)

// Statuses has one for each of a job's approved changes, in their order.
type Statuses []plan.ChangeStatus

// Ledger carries the statuses from one attempt at a job to the next. Only they tell what
// an earlier attempt destroyed from what the provider has lost sight of.
type Ledger struct {
	// Repeated is set from the second attempt on, and Earlier is what those before it recorded.
	Repeated bool
	Earlier  Statuses
	// Note records the statuses. Save returns only once they would outlast a kill.
	Note func(Statuses)
	Save func(Statuses) error
}

// Recording returns the job with a ledger for Destroy to keep.
func (j Job) Recording(l Ledger) Job {
	j.ledger = &l
	return j
}

// account is one attempt's view of the approved changes.
type account struct {
	*Ledger
	changes []plan.Change
	byKey   map[key]*plan.Change
}

func (j Job) account() account {
	a := account{Ledger: j.ledger, changes: slices.Clone(j.Approved), byKey: map[key]*plan.Change{}}
	if a.Ledger == nil {
		a.Ledger = &Ledger{Note: func(Statuses) {}, Save: func(Statuses) error { return nil }}
	}
	for i := range a.changes {
		c := &a.changes[i]
		a.byKey[key{c.Address, c.Deposed}] = c
		if i < len(a.Earlier) {
			c.Status = a.Earlier[i]
		} else if a.Repeated && c.Status == "" {
			c.Status = plan.ChangeDestroying
		}
	}
	return a
}

func (a account) statuses() Statuses {
	return lists.Map(a.changes, func(c plan.Change) plan.ChangeStatus { return c.Status })
}

func (a account) mark(status plan.ChangeStatus, objects ...*object) {
	for _, o := range objects {
		if c := a.byKey[o.key]; c != nil {
			c.Status = status
		}
	}
}

// settle accounts for what has left the state. Someone else took whatever no attempt had begun on.
func (a account) settle(st *state) {
	for k, c := range a.byKey {
		switch {
		case st.byKey[k] != nil, c.Status.Settled():
		case c.Status == plan.ChangeFound:
			c.Status = plan.ChangeNotFound
		default:
			c.Status = plan.ChangeDestroyed
		}
	}
}

// review accounts for what the provider does not find, where the cluster's end explains that.
// It returns the rest, for the run to judge, and those that were not even approved.
func (a account) review(t *trial, clusterDeleted bool) (notFound, unapproved []plan.Change) {
	a.mark(plan.ChangeFound, t.planned...)
	for _, o := range t.gone {
		switch c := a.byKey[o.key]; {
		case c == nil:
			unapproved = append(unapproved, t.changes([]*object{o})...)
		case c.Status.Settled():
		case o.inCluster(), clusterDeleted && o.inRancher():
			c.Status = c.Status.Absent()
		default:
			notFound = append(notFound, *c)
		}
	}
	return notFound, unapproved
}

// applyTrial applies the trial's plan, and accounts for each object however that ends.
func (m *module) applyTrial(ctx context.Context, t *trial, a account) (err error) {
	a.mark(plan.ChangeDestroying, t.planned...)
	if err := a.Save(a.statuses()); err != nil {
		a.mark(plan.ChangeFound, t.planned...)
		return err
	}
	last := map[string]string{}
	m.watch = func(event, address string) { last[address] = event }
	if t.copy != nil {
		err = t.copy.apply(ctx, t)
	} else {
		err = m.applyPlan(ctx, m.home.data)
	}
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if st, pullErr := m.pull(ctx); pullErr == nil { // if not, the next attempt settles it
		a.settle(st)
	}
	for _, o := range t.planned {
		switch {
		case a.byKey[o.key] == nil, a.byKey[o.key].Status.Settled():
		case last[o.address] == "":
			a.mark(plan.ChangeFound, o)
		case last[o.address] == "apply_complete" && o.deposed == "":
			a.mark(plan.ChangeDestroyed, o) // although the state could not record it
		}
	}
	return err
}
