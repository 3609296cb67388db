package terraform

import (
	"context"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// account is one attempt's view of the approved changes.
type account struct {
	*facts.Ledger
	changes []facts.Change
	byKey   map[key]*facts.Change
}

func newAccount(j facts.TerraformJob) account {
	a := account{Ledger: j.Ledger, changes: slices.Clone(j.Approved), byKey: map[key]*facts.Change{}}
	if a.Ledger == nil {
		a.Ledger = &facts.Ledger{Note: func(facts.Statuses) {}, Save: func(facts.Statuses) error { return nil }}
	}
	for i := range a.changes {
		c := &a.changes[i]
		a.byKey[key{c.Address, c.Deposed}] = c
		if i < len(a.Earlier) {
			c.Status = a.Earlier[i]
		} else if a.Repeated && c.Status == "" {
			c.Status = facts.ChangeDestroying
		}
	}
	return a
}

func (a account) statuses() facts.Statuses {
	return lists.Map(a.changes, func(c facts.Change) facts.ChangeStatus { return c.Status })
}

func (a account) mark(status facts.ChangeStatus, objects ...*object) {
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
		case c.Status == facts.ChangeFound:
			c.Status = facts.ChangeNotFound
		default:
			c.Status = facts.ChangeDestroyed
		}
	}
}

// review accounts for what the provider does not find, where the cluster's end explains that.
// It returns the rest, for the run to judge, and those that were not even approved.
func (a account) review(t *trial, clusterDeleted bool) (notFound, unapproved []facts.Change) {
	a.mark(facts.ChangeFound, t.planned...)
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
	a.mark(facts.ChangeDestroying, t.planned...)
	if err := a.Save(a.statuses()); err != nil {
		a.mark(facts.ChangeFound, t.planned...)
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
			a.mark(facts.ChangeFound, o)
		case last[o.address] == "apply_complete" && o.deposed == "":
			a.mark(facts.ChangeDestroyed, o) // although the state could not record it
		}
	}
	return err
}
