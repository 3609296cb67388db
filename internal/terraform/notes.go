package terraform

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
)

// notes are what an operator should know before approving.
func (t *destroyPlan) notes(c *config.Config) []string {
	var notes []string
	note := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, few(names)))
		}
	}
	leaving := t.removed()
	staying := lists.Filter(t.State.Instances, func(o *state.Instance) bool { return !t.Destroys(o) })
	note("nothing in the state matches %s: there is nothing of it to destroy", t.unmatchedTargets())
	note("deleting a cluster in Rancher also removes what Rancher keeps for it; if it takes these, Terraform will drop them from the state: %s",
		state.Addresses(lists.Filter(leaving, (*state.Instance).InRancher)))
	note("deleting a cluster in Rancher also removes what Rancher keeps for it; if it takes these, which are not targets, the next apply creates them again: %s",
		state.Addresses(lists.Filter(staying, (*state.Instance).InRancher)))
	note("these live inside a cluster and are not to be destroyed; if their cluster goes, Terraform can no longer refresh them: %s",
		state.Addresses(lists.Filter(staying, (*state.Instance).InCluster)))
	note("what is to be destroyed depends on data sources that may fail once the cluster is gone, which would block the last step: %s",
		state.Addresses(t.clusterDataSources()))
	if len(staying) > 0 {
		note("the configuration still declares %s; unless you remove them, the next apply brings them back; until then, outputs may be stale",
			state.Addresses(lists.Filter(leaving, func(o *state.Instance) bool { return c.Declares(o.Addr) })))
	}
	note("spared although they depend on what goes, so the next apply may update or replace them: %s", state.Addresses(t.KeptDependents()))
	note("kept because something that stays depends on them; one goes only when terraform.targets names it: %s", state.Addresses(t.KeptDependencies()))
	note("kept because a removed block says not to destroy them: %s", state.Addresses(t.Forgotten()))
	if gap, last := countGap(leaving, staying); gap != "" {
		notes = append(notes, fmt.Sprintf("do not lower count afterwards: that would create %s again and destroy the live %s; "+
			"first renumber with `state mv` or moved blocks, or change to for_each", gap, last))
	}
	return notes
}

func (t *destroyPlan) unmatchedTargets() []string {
	var names []string
	for _, target := range t.Scope.Targets {
		if !t.State.Contains(target) {
			names = append(names, target.String())
		}
	}
	return names
}

func (t *destroyPlan) clusterDataSources() []*state.Instance {
	later := lists.Filter(t.ToDestroy(), func(o *state.Instance) bool { return !o.InCluster() })
	return lists.Filter(t.State.DataSources, func(source *state.Instance) bool {
		return (source.InCluster() || source.InRancher()) &&
			slices.ContainsFunc(later, func(o *state.Instance) bool { return slices.Contains(o.Dependencies, source.Block) })
	})
}

// countGap finds a counted instance that goes while a higher one stays: a machine, if there is one.
func countGap(leaving, staying []*state.Instance) (gap, last string) {
	highest := map[string]int{}
	for _, o := range staying {
		for series, n := range indexes(o.Addr) {
			highest[series] = max(highest[series], n)
		}
	}
	for _, o := range slices.Concat(lists.Filter(leaving, (*state.Instance).IsMachine), leaving) {
		for series, n := range indexes(o.Addr) {
			if highest[series] > n {
				return fmt.Sprintf("%s[%d]", series, n), fmt.Sprintf("%s[%d]", series, highest[series])
			}
		}
	}
	return "", ""
}

// indexes yields each count index in a, with the address of the module or resource that it counts.
func indexes(a address.Address) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for i, m := range a.Modules {
			series := address.Address{Modules: append(slices.Clone(a.Modules[:i]), address.Step{Name: m.Name})}
			if n, err := strconv.Atoi(m.Key); err == nil && !yield(series.String(), n) {
				return
			}
		}
		if n, err := strconv.Atoi(a.Resource.Key); err == nil {
			yield(address.Address{Modules: a.Modules, Resource: address.Step{Name: a.Resource.Name}}.String(), n)
		}
	}
}
