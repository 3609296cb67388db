package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Inspect says what Destroy would do, and changes nothing. With an error, it returns the facts that it had found by then.
// The targets and the other names that match nothing are among the facts, and are not an error.
func Inspect(ctx context.Context, cfg spec.Terraform, others ...facts.ResourceName) (facts.Terraform, error) {
	sc, err := state.ParseScope(cfg)
	targets := lists.Map(cfg.Targets, func(target string) facts.ResourceName { return facts.ResourceName{Address: target} })
	return inspectScope(ctx, cfg, sc, err, append(targets, others...))
}

// List returns the machines and clusters that the state records. It makes no plan.
func List(ctx context.Context, cfg spec.Terraform) (facts.Terraform, error) {
	return withExistingState(ctx, cfg, cli.ToRead, func(*cli.Runner, *state.State, *facts.Terraform) error { return nil })
}

// InspectMachines is Inspect for these machines and their own resources, in place of cfg's targets.
func InspectMachines(ctx context.Context, cfg spec.Terraform, machines []string, others ...facts.ResourceName) (facts.Terraform, error) {
	sc, err := state.ParseMachineScope(cfg, machines)
	targets := lists.Map(machines, func(machine string) facts.ResourceName {
		return facts.ResourceName{Address: machine, Node: "that is to leave"}
	})
	found, err := inspectScope(ctx, cfg, sc, err, slices.Concat(others, targets))
	if kept := lists.Filter(machines, func(m string) bool { return address.Covered(cfg.Keep, m) }); len(kept) > 0 {
		found.Notes = append(found.Notes, "terraform.keep covers "+few(kept)+", which will stay")
	}
	return found, err
}

// inspectScope reads the state even for a faulty scope, so that every problem is reported at once.
func inspectScope(ctx context.Context, cfg spec.Terraform, sc state.Scope, scopeErr error, names []facts.ResourceName) (facts.Terraform, error) {
	if scopeErr != nil {
		found, err := List(ctx, cfg)
		return found, errors.Join(scopeErr, err)
	}
	return withExistingState(ctx, cfg, cli.ToDestroy, func(tf *cli.Runner, st *state.State, found *facts.Terraform) error {
		sc.Outline = tf.Outline()
		ofNodes := lists.Filter(names, func(n facts.ResourceName) bool { return n.Node != "" })
		sc.NodeResources, _ = address.ParseAll(lists.Map(ofNodes, func(n facts.ResourceName) string { return n.Address })...) // the rest is refused elsewhere
		return inspectSelection(ctx, tf, state.Select(sc, st), names, found)
	})
}

// withExistingState is withFacts for a state that should exist. A missing state or workspace is reported in the facts.
func withExistingState(ctx context.Context, cfg spec.Terraform, purpose cli.Purpose, body func(*cli.Runner, *state.State, *facts.Terraform) error) (facts.Terraform, error) {
	found, err := withFacts(ctx, cfg, purpose, func(tf *cli.Runner, st *state.State, found *facts.Terraform) error {
		found.Missing = tf.MissingState(ctx, st)
		return body(tf, st, found)
	})
	if none, ok := errors.AsType[cli.NoWorkspaceError](err); ok {
		return facts.Terraform{Workspace: none.Name, Missing: []facts.Missing{none.Missing}}, nil
	}
	return found, err
}

// withFacts reads the state, and lets body add to the facts that it gives.
func withFacts(ctx context.Context, cfg spec.Terraform, purpose cli.Purpose, body func(*cli.Runner, *state.State, *facts.Terraform) error) (found facts.Terraform, err error) {
	tf, err := cli.New(cfg, purpose, spec.CodeTerraformPlan, cli.NoProgress)
	if err != nil {
		return found, err
	}
	err = tf.Open(ctx, cli.ExclusiveOrFail, func(st *state.State) error {
		found = facts.Terraform{
			Lineage: st.Lineage, Serial: st.Serial, Workspace: tf.Workspace,
			Machines: state.Machines(st.Instances, st.DataSources), Clusters: state.Clusters(st.Instances),
			NodeGroups: state.NodeGroups(st.Instances), TalosResets: state.TalosResets(st.Instances),
		}
		err := body(tf, st, &found)
		if found.Secrets = state.Fingerprints(st); len(found.Changes) > 0 {
			found.Configuration, found.Notes = tf.Digest(tf.Config), append(found.Notes, tf.Notes()...)
		}
		return err
	})
	found, sizeErr := limitSize(found)
	return found, errors.Join(err, sizeErr)
}

// maxChanges keeps an approval inside one payload.
const maxChanges = 5000

// limitSize refuses facts that are too large for a Temporal payload, as long addresses or very many machines can make them.
func limitSize(found facts.Terraform) (facts.Terraform, error) {
	payload, err := json.Marshal(found)
	if len(payload) <= facts.MaxPayload {
		return found, err
	}
	return facts.Terraform{Lineage: found.Lineage, Serial: found.Serial, Workspace: found.Workspace},
		fault.New(spec.CodeTerraformPlan, "take it in several smaller runs, or move other machines to a state of their own",
			"the plan's %d changes, %d kept resources and %d machines take %d KiB to list, and one run holds at most %d KiB",
			len(found.Changes), len(found.Kept), len(found.Machines), len(payload)>>10, facts.MaxPayload>>10)
}

func inspectSelection(ctx context.Context, tf *cli.Runner, sel state.Selection, names []facts.ResourceName, found *facts.Terraform) error {
	p, err := planDestroy(ctx, tf, sel, sel.TargetsUnlessAll())
	if err == nil && !sel.Scope.ByMachine {
		p.Selection, found.Notes, err = rehearseTeardown(ctx, tf, sel)
		tf.AllBeforeDrain = !p.BeforeDrain().LeavesAny()
	}
	found.Changes, found.SeeingProviders = p.allChanges(), providersOf(p.planned)
	found.Kept, found.Needed = sel.KeptAddresses(), sel.NeededAddresses()
	found.Machines = state.Machines(p.refreshed(), sel.State.DataSources)
	found.Notes = append(p.notes(tf.Config), found.Notes...)
	if ctx.Err() != nil || fault.Is(err, spec.CodeTerraformConfig) {
		return err // what is declared is not known for sure
	}
	checkNames(ctx, tf, sel, names, found)
	// A failed plan lists no changes, which must not be read as machines that are already gone.
	found.TargetsMachines = found.TargetsMachines && err == nil
	return errors.Join(checkScope(tf, sel, func(instances []*state.Instance) ([]*state.Instance, string) {
		return undeclaredAmong(ctx, tf, sel.State, instances)
	}), err)
}
