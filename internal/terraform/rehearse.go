package terraform

import (
	"context"
	"slices"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
)

// rehearseTeardown makes the plans that a teardown will need besides that of the whole selection, and returns
// the selection in an order that they have shown to work, with a note on what they could not show.
func rehearseTeardown(ctx context.Context, tf *cli.Runner, sel state.Selection) (_ state.Selection, notes []string, err error) {
	needed, err := providersSources(ctx, tf, sel.AfterDrain())
	if err != nil {
		return sel, nil, err
	}
	sel = sel.WithEarlyDependentsOf(needed)
	if left := usedBy(needed, sel.AfterDrain().ToDestroy()); len(left) > 0 {
		notes = []string{"the nodes depend on data sources that read a cluster, and that a provider needs; if that is this cluster, " +
			"the last step will be blocked until the provider has its settings from elsewhere: " + few(state.Addresses(left))}
	}
	if early := sel.BeforeDrain(); len(early.ToDestroy()) > 0 && early.LeavesAny() {
		_, err = planDestroy(ctx, tf, early, early.Targets())
	}
	return sel, notes, err
}

// providersSources returns the data sources that read a cluster, and without which the selection cannot be destroyed.
// It makes the plan on which the last step falls back, for which Terraform reads only what a provider's block needs.
func providersSources(ctx context.Context, tf *cli.Runner, sel state.Selection) ([]*state.Instance, error) {
	ofCluster := lists.Filter(sel.State.DataSources, func(source *state.Instance) bool { return source.InCluster() || source.InRancher() })
	sources := usedBy(ofCluster, sel.ToDestroy())
	if len(sources) == 0 {
		return nil, nil
	}
	read := map[string]bool{}
	tf.OnApply = func(_, address string) { read[address] = true }
	_, err := tf.NewStateCopy().Plan(ctx, sel, sel.KeptDependents())
	return lists.Filter(sources, func(source *state.Instance) bool { return read[source.Address] }), err
}

// usedBy returns the data sources that any of the instances depends on.
func usedBy(sources, instances []*state.Instance) []*state.Instance {
	return lists.Filter(sources, func(source *state.Instance) bool {
		return slices.ContainsFunc(instances, func(o *state.Instance) bool { return slices.Contains(o.Dependencies, source.Block) })
	})
}
