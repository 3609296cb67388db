package terraform

import (
	"context"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
)

// rehearseTeardown makes the plans that a teardown will need besides the plan of the whole selection: that of
// the step before the drain, and that on which the last step falls back when a data source has lost its cluster.
func rehearseTeardown(ctx context.Context, tf *cli.Runner, sel state.Selection, found *facts.Terraform) error {
	early := sel.BeforeDrain()
	if n := len(early.ToDestroy()); n > 0 && n < len(sel.ToDestroy()) {
		if _, err := planDestroy(ctx, tf, early, early.Targets()); err != nil {
			return err
		}
	}
	sources := clusterDataSources(sel.State, lists.Filter(sel.ToDestroy(), func(o *state.Instance) bool { return !early.Destroys(o) }))
	if len(sources) == 0 {
		return nil
	}
	// On the copy, Terraform reads only the data sources that a provider's block needs.
	read := map[string]bool{}
	tf.OnApply = func(_, address string) { read[address] = true }
	if _, err := tf.NewStateCopy().Plan(ctx, sel, sel.KeptDependents()); err != nil {
		return err
	}
	if needed := lists.Filter(state.Addresses(sources), func(address string) bool { return read[address] }); len(needed) > 0 {
		found.Notes = append(found.Notes, "a provider is configured from data sources that read a cluster; if that is this cluster, "+
			"the last step will be blocked until the provider has its settings from elsewhere: "+few(needed))
	}
	return nil
}

// clusterDataSources returns the data sources that read a cluster, and that any of the instances depends on.
func clusterDataSources(st *state.State, instances []*state.Instance) []*state.Instance {
	return lists.Filter(st.DataSources, func(source *state.Instance) bool {
		return (source.InCluster() || source.InRancher()) &&
			slices.ContainsFunc(instances, func(o *state.Instance) bool { return slices.Contains(o.Dependencies, source.Block) })
	})
}
