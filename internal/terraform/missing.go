package terraform

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
)

// placeInSpec says which part of the spec gives the name.
func placeInSpec(n facts.ResourceName) string {
	switch {
	case n.Hook != "":
		return "the resource of the hook " + n.Hook
	case n.Node != "":
		return "the resources of the node " + n.Node
	}
	return "terraform.targets"
}

// absentName is an address in the spec that matches nothing in the state: it was destroyed earlier, or it is a typo.
type absentName struct {
	facts.ResourceName
	addr address.Address
}

// absentNames lists each address once for the hooks, and once for the rest. What does not parse is refused elsewhere.
func absentNames(s *state.State, names []facts.ResourceName) []absentName {
	var absent []absentName
	seen := map[string]bool{}
	for _, n := range names {
		a, err := address.Parse(n.Address)
		if id := fmt.Sprint(a, n.Hook != ""); err == nil && !seen[id] && !s.Contains(a) {
			absent, seen[id] = append(absent, absentName{n, a}), true
		}
	}
	return absent
}

// checkNames finds the names that match nothing, and whether the scope covers a machine that exists or once did.
func checkNames(ctx context.Context, tf *cli.Runner, sel state.Selection, names []facts.ResourceName, found *facts.Terraform) {
	sc, st := sel.Scope, sel.State
	absent := absentNames(st, names)
	if st.NeverWritten() { // that is the cause, unless a name is wrong too
		absent = lists.Filter(absent, func(n absentName) bool { return !tf.Config.Declares(n.addr) })
	}
	asked := lists.Map(absent, func(n absentName) address.Address { return n.addr })
	if len(found.Changes) == 0 {
		asked = append(asked, tf.Config.MachinesIn(sc)...)
	}
	declared, err := declaredInstances(ctx, tf, st, asked)
	found.Missing = append(found.Missing, describeMissing(tf, absent, st, declared, err)...)

	undeclaredMachines := lists.Filter(st.Instances, func(o *state.Instance) bool {
		return o.HasMachines() && !sc.Includes(o.Addr) && !tf.Config.Declares(o.Addr)
	})
	found.TargetsMachines = slices.ContainsFunc(st.Instances, func(o *state.Instance) bool { return o.HasMachines() && sc.Includes(o.Addr) }) ||
		len(undeclaredMachines) == 0 && slices.ContainsFunc(declared, func(o *state.Instance) bool { return tf.Config.DeclaresMachine(o) && sc.Includes(o.Addr) })
	found.LacksCluster = tf.Config.HasHostedClusterIn(sc) && !slices.ContainsFunc(st.Instances, func(o *state.Instance) bool { return state.IsHostedType(o.Type) })

	// A block or a key that was renamed lacks its instances too, while they live on under the old address.
	absent = lists.Filter(absent, func(n absentName) bool {
		return n.Hook == "" && slices.ContainsFunc(declared, func(o *state.Instance) bool { return n.addr.Covers(o.Addr) })
	})
	staying := lists.Filter(st.Instances, func(o *state.Instance) bool { return !sel.Destroys(o) })
	undeclared, why := undeclaredAmong(ctx, tf, st, ofTypesIn(tf.Config, staying, lists.Map(absent, func(n absentName) address.Address { return n.addr })...))
	for _, n := range absent {
		if old := ofTypesIn(tf.Config, undeclared, n.addr); len(old) > 0 && len(found.Missing) < maxMissing {
			found.Missing = append(found.Missing, n.asMissing("; if those are what it means, name them as the state does",
				fmt.Sprintf("matches nothing in %s, and that has %s, %s", tf.DescribeState(), few(state.Addresses(old)), why)))
		}
	}
}

// ofTypesIn returns the instances of any type that the configuration declares at or under the addresses.
func ofTypesIn(c *config.Config, instances []*state.Instance, addresses ...address.Address) []*state.Instance {
	blocks := lists.Map(addresses, func(a address.Address) string { return a.Block().String() })
	types := lists.Map(address.NewIndex(c.DeclaredBlocks()).Under(blocks...), state.TypeOf)
	return lists.Filter(instances, func(o *state.Instance) bool { return slices.Contains(types, o.Type) })
}

const noLongerDeclared = "which the configuration no longer declares"

// undeclaredAmong returns the instances whose block or key is not shown to be declared, and a clause that says so.
func undeclaredAmong(ctx context.Context, tf *cli.Runner, st *state.State, instances []*state.Instance) (undeclared []*state.Instance, why string) {
	declared, err := declaredInstances(ctx, tf, st, lists.Map(instances, func(o *state.Instance) address.Address { return o.Addr }))
	keys := state.KeySet(declared)
	undeclared = lists.Filter(instances, func(o *state.Instance) bool { return !keys[state.Key{Address: o.Address}] })
	if err != nil {
		return undeclared, "which the configuration may no longer declare: " + fault.Problems(err)[0].Message
	}
	return undeclared, noLongerDeclared
}

// maxMissing keeps the facts small when a whole list of nodes is stale.
const maxMissing = 100

// describeMissing reports the absent names that match no declared instance either. If unknown is set, it is why the list of
// declared instances may be incomplete.
func describeMissing(tf *cli.Runner, absent []absentName, st *state.State, declared []*state.Instance, unknown error) []facts.Missing {
	var missing []facts.Missing
	for _, n := range absent {
		plausible := tf.Config.Declares(n.addr)
		switch {
		case len(missing) == maxMissing, slices.ContainsFunc(declared, func(o *state.Instance) bool { return n.addr.Covers(o.Addr) }):
		case plausible && n.Hook != "" && len(n.addr.Keys()) == 0: // a hook may wait for a block that has no instance now
		default:
			unsure := plausible && unknown != nil
			cause := fmt.Sprintf("matches nothing in %s, nor in its configuration", tf.DescribeState())
			if unsure {
				cause = fmt.Sprintf("matches nothing in %s, and Sundown could not tell whether its configuration declares it: %s",
					tf.DescribeState(), fault.Problems(unknown)[0].Message)
			}
			one := n.asMissing(nearestAddressHint(n.addr, slices.Concat(st.Instances, declared), tf.Config), cause)
			one.LooksLikeTypo = !unsure
			missing = append(missing, one)
		}
	}
	return missing
}

func (n absentName) asMissing(advice, cause string) facts.Missing {
	kind := facts.MissingTarget
	if n.Hook != "" {
		kind = facts.MissingHookResource
	}
	return facts.Missing{Kind: kind, Name: n.Address, LooksLikeTypo: true,
		Message: fmt.Sprintf("%s, in %s, %s", n.addr, placeInSpec(n.ResourceName), cause), Fix: "correct " + placeInSpec(n.ResourceName) + advice}
}

// nearestAddressHint ends a fix with the known address that is most like a, if there is one.
func nearestAddressHint(a address.Address, known []*state.Instance, c *config.Config) string {
	var rekeyed []string // where only a key is wrong or missing
	all, block := c.DeclaredBlocks(), a.Block()
	for _, o := range known {
		all = append(all, o.Address)
		if block.Covers(o.Addr.Block()) && a.Resource.Name != "" {
			rekeyed = append(rekeyed, o.Address)
		} else if block.Covers(o.Addr.Block()) {
			rekeyed = append(rekeyed, address.Address{Modules: o.Addr.Modules[:len(a.Modules)]}.String())
		}
	}
	if near := cmp.Or(prose.Nearest(a.String(), rekeyed), prose.Nearest(a.String(), all)); near != "" {
		return "; the nearest address is " + near
	}
	return ""
}

// declaredInstances returns resource instances that the configuration declares: at least one under each
// address that has any. Only Terraform can work out a count or a for_each, so those take a plan.
// If that fails, as it may once the cluster is gone, the rest is returned with the error.
func declaredInstances(ctx context.Context, tf *cli.Runner, st *state.State, asked []address.Address) ([]*state.Instance, error) {
	found := tf.Config.SingleInstances()
	var targets []string
	for _, a := range asked {
		if tf.Config.Declares(a) && !slices.ContainsFunc(found, func(o *state.Instance) bool { return a.Covers(o.Addr) }) {
			targets = append(targets, tf.Config.AllInstancesOf(a).String())
		}
	}
	if len(targets) == 0 || st.NeverWritten() {
		return found, nil
	}
	opts := []tfexec.PlanOption{tfexec.Refresh(false)}
	for _, target := range lists.Distinct(targets...) {
		opts = append(opts, tfexec.Target(target))
	}
	p, err := planApply(ctx, tf, st, opts...)
	if err != nil {
		return found, err
	}
	return append(found, p.declared()...), nil
}
