package terraform

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
)

// notes are what an operator should know before approving.
func (t *trial) notes(c *config) []string {
	var notes []string
	note := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, few(names)))
		}
	}
	leaving := t.leaving()
	staying := lists.Filter(t.state.objects, func(o *object) bool { return !t.takes(o) })
	note("nothing in the state matches %s: there is nothing of it to destroy", t.unmatched())
	note("deleting a cluster in Rancher also removes what Rancher keeps for it; if it takes these, Terraform will drop them from the state: %s",
		addresses(lists.Filter(leaving, (*object).inRancher)))
	note("deleting a cluster in Rancher also removes what Rancher keeps for it; if it takes these, which are not targets, the next apply creates them again: %s",
		addresses(lists.Filter(staying, (*object).inRancher)))
	note("these live inside a cluster and are not to be destroyed; if their cluster goes, Terraform can no longer refresh them: %s",
		addresses(lists.Filter(staying, (*object).inCluster)))
	note("what is to be destroyed depends on data sources that may fail once the cluster is gone, which would block the last step: %s",
		addresses(t.fragileSources()))
	if len(staying) > 0 {
		note("the configuration still declares %s; unless you remove them, the next apply brings them back; until then, outputs may be stale",
			addresses(lists.Filter(leaving, func(o *object) bool { return c.declares(o.addr) })))
	}
	note("spared although they depend on what goes, so the next apply may update or replace them: %s", addresses(t.spared()))
	note("kept because something that stays depends on them; one goes only when terraform.targets names it: %s", addresses(t.withheld()))
	note("kept because a removed block says not to destroy them: %s", addresses(t.forgotten()))
	if gap, last := countGap(leaving, staying); gap != "" {
		notes = append(notes, fmt.Sprintf("do not lower count afterwards: that would create %s again and destroy the live %s; "+
			"first renumber with `state mv` or moved blocks, or change to for_each", gap, last))
	}
	return notes
}

func (t *trial) unmatched() []string {
	var names []string
	for _, target := range t.scope.targets {
		if !t.state.holds(target) {
			names = append(names, target.String())
		}
	}
	return names
}

func (t *trial) fragileSources() []*object {
	later := lists.Filter(t.doomed(), func(o *object) bool { return !o.inCluster() })
	return lists.Filter(t.state.sources, func(source *object) bool {
		return (source.inCluster() || source.inRancher()) &&
			slices.ContainsFunc(later, func(o *object) bool { return slices.Contains(o.dependencies, source.block) })
	})
}

// countGap finds a counted instance that goes while a higher one stays: a machine, if there is one.
func countGap(leaving, staying []*object) (gap, last string) {
	highest := map[string]int{}
	for _, o := range staying {
		for series, n := range indexes(o.addr) {
			highest[series] = max(highest[series], n)
		}
	}
	for _, o := range slices.Concat(lists.Filter(leaving, (*object).isMachine), leaving) {
		for series, n := range indexes(o.addr) {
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
