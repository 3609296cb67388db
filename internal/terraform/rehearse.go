package terraform

import (
	"context"
	"slices"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// rehearseTeardown makes the plans that a teardown will need besides that of the whole selection, and returns
// the selection in an order that they have shown to work, with a note on what they could not show.
func rehearseTeardown(ctx context.Context, tf *cli.Runner, sel state.Selection) (_ state.Selection, notes []string, err error) {
	needed, err := providersSources(ctx, tf, sel.AfterDrain())
	if err != nil {
		return sel, nil, err
	}
	sel = sel.WithEarlyDependentsOf(needed)
	if len(sel.AccessThatNeeds(needed)) > 0 { // the provider may have been that of a resource which now goes first
		if needed, err = providersSources(ctx, tf, sel.AfterDrain()); err != nil {
			return sel, nil, err
		}
		if err := checkAccessCanWait(sel, needed); err != nil {
			return sel, nil, err
		}
	}
	if left := usedBy(needed, sel.AfterDrain().ToDestroy()); len(left) > 0 {
		notes = []string{"what waits for the last step depends on data sources that read a cluster, and that a provider needs; if that is this cluster, " +
			"the last step will be blocked until the provider has its settings from elsewhere: " + few(state.Addresses(left))}
	}
	if early := sel.BeforeDrain(); len(early.ToDestroy()) > 0 && early.LeavesAny() {
		_, err = planDestroy(ctx, tf, early, early.Targets())
	}
	// A teardown may have to empty the cluster's services ahead of what depends on their contents.
	if first := sel.InServices(); err == nil && len(first.ToDestroy()) > 0 && len(first.KeptDependents()) > 0 {
		_, err = planDestroy(ctx, tf, first, first.Targets())
	}
	// A storage driver may have to outlast what it depends on, and the release then works on a copy of the state.
	if ahead := sel.AheadOfDependents(); err == nil && len(ahead.ToDestroy()) > 0 && len(ahead.KeptDependents()) > 0 {
		_, err = planDestroy(ctx, tf, ahead, ahead.Targets())
	}
	return sel, notes, err
}

// checkAccessCanWait refuses a file or a record that the drain may need, and that could not be destroyed after it.
func checkAccessCanWait(sel state.Selection, needed []*state.Instance) error {
	stuck := sel.AccessThatNeeds(needed)
	if len(stuck) == 0 {
		return nil
	}
	return fault.New(spec.CodeTerraformTargets, "give the provider its settings from elsewhere, or add these to terraform.keep and remove them yourself",
		"%s must outlast the drain, and a provider for the last step needs %s, which reads a cluster",
		few(state.Addresses(stuck)), few(state.Addresses(usedBy(needed, stuck))))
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
