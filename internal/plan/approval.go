package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// grant is one thing that an approval allows.
type grant struct {
	// what describes it to a person, and identity tells it from another thing of the same name.
	what, identity string
}

// grants lists all that approving the plan allows. Containers are not among
// them: a kubelet remakes those, so a host's are approved by rule.
func (p Plan) grants() []grant {
	var grants []grant
	takes := func(step spec.Step) bool { return p.takes(step, Node{}) }
	if takes(spec.StepDelete) && p.Goal.Runbook().DeletesCluster {
		grants = append(grants, grant{"delete the cluster " + p.Cluster.ID, p.Cluster.UID})
	} else if takes(spec.StepDelete) {
		for _, n := range p.NodesFor(spec.StepDelete) {
			grants = append(grants, grant{"delete the node " + n.Name, strings.Join([]string{p.UID(), n.Member.UID, n.Member.RancherID}, " ")})
		}
	}
	for _, step := range lists.Filter(p.Steps, spec.Step.IsHook) {
		if h, _ := p.Hook(step); takes(step) {
			grants = append(grants, grant{"run the hook " + h.Name, hookIdentity(h)})
		}
	}
	if takes(spec.StepRescue) {
		for _, n := range p.NodesFor(spec.StepRescue) {
			grants = append(grants, grant{"copy the snapshots and tokens of " + n.Name, fmt.Sprint(n.Scan.Facts.ID)})
		}
	}
	if p.Format > 0 && p.deletesFirst() {
		grants = append(grants, grant{what: "delete the cluster before the drain"})
	}
	if takes(spec.StepBalancers) {
		grants = append(grants, grant{"release the load balancers", p.KubernetesUID})
	}
	if takes(spec.StepKarpenter) {
		for _, pool := range p.Outside.NodePools {
			grants = append(grants, grant{"delete the NodePool " + pool + " and its machines", p.KubernetesUID})
		}
	}
	if takes(spec.StepReclaim) {
		for _, uid := range p.Outside.VolumeUIDs {
			grants = append(grants, grant{"delete the volume with UID " + uid, uid})
		}
	}
	if takes(spec.StepDrain) {
		// Karpenter's nodes come and go, and the grant of their NodePool covers them.
		terminates, claimed := takes(spec.StepKarpenter), memberOf(p.Outside.Claimed)
		for _, n := range lists.Filter(p.NodesFor(spec.StepDrain), func(n Node) bool { return !terminates || !claimed(n.Member.ProviderID) }) {
			grants = append(grants, grant{"drain " + n.Name, p.KubernetesUID + " " + n.Member.UID})
		}
	}
	for _, n := range p.NodesFor(spec.StepPurge) {
		grants = append(grants, grant{"purge " + n.Name, fmt.Sprint(n.Scan.Facts.ID)})
		if p.Spec.Purge.Scope == spec.ScopeHost {
			grants = append(grants, grant{"remove the files and network of " + n.Name, fmt.Sprint(n.Scan.Facts.ID, n.Scan.Facts.Layout.Settings)})
		}
	}
	if takes(spec.StepDestroy) || takes(spec.StepApply) {
		if digest := p.Terraform.Configuration; digest != "" {
			// It goes first, since a message has room for only a few.
			grants = slices.Insert(grants, 0, grant{"Terraform's configuration, in which code, a variable or a file has changed", digest})
		}
		for _, c := range p.Terraform.Changes {
			grants = append(grants, grant{string(c.Action) + " " + c.Address,
				strings.Join([]string{p.Terraform.Lineage, p.Terraform.Workspace, c.Deposed, c.Identity, c.Revision}, " ")})
		}
		// A node that was taken out of the spec needs a new approval if its machine is still destroyed.
		for _, machine := range p.Unmatched {
			grants = append(grants, grant{what: "destroy " + machine + " without a purge"})
		}
	}
	return append(grants, p.lossGrants()...)
}

// Unapproved returns a problem that lists what the plan does and approved does not allow, if anything.
func (p Plan) Unapproved(approved Plan) []spec.Problem {
	if approved.Terraform.Configuration == "" {
		p.Terraform.Configuration = "" // there is nothing to compare it with
	}
	allowed := map[grant]bool{}
	for _, g := range approved.grants() {
		allowed[g] = true
	}
	extra := lists.Map(lists.Filter(p.grants(), func(g grant) bool { return !allowed[g] }), func(g grant) string { return g.what })
	if p.Format > 0 && !slices.Equal(lists.Filter(p.Steps, approved.Includes), lists.Filter(approved.Steps, p.Includes)) {
		extra = append(extra, "the order of the steps")
	}
	return p.changed(append(extra, p.droppedBackups(approved)...))
}

func (p Plan) changed(what []string) []spec.Problem {
	if len(what) == 0 {
		return nil
	}
	return []spec.Problem{{Code: spec.CodePlanChanged,
		Message: "the plan has changed since it was approved; new, or no longer the same thing: " + few(what),
		Fix:     fmt.Sprintf("read it again, then run `sundown approve %[1]s` or `sundown cancel %[1]s`", p.Spec.Name)}}
}

// WithChanges returns the plan with more Terraform changes, which need an approval of
// their own. It refuses a change that needed a hook, a drain or a purge before it.
func (p Plan) WithChanges(changes []facts.Change) (Plan, error) {
	late := p
	late.Terraform.Changes = lists.Filter(changes, func(c facts.Change) bool {
		return !slices.ContainsFunc(p.Terraform.Changes, func(prepared facts.Change) bool {
			return prepared.Action.Removes() && prepared.Address == c.Address && prepared.Identity == c.Identity
		})
	})
	hooked := slices.ContainsFunc(p.Spec.Hooks, func(h spec.Hook) bool { return len(late.HookChanges(h)) > 0 })
	if hooked || RemovesMachines(late.Terraform, p.Spec) {
		return p, spec.Problem{Code: spec.CodePlanChanged,
			Message: "Terraform's plan now removes a machine, or a resource with a hook, that this run has not prepared: " + few(late.Destroys()),
			Fix:     fmt.Sprintf("run `sundown cancel %s`, and start again", p.Spec.Name)}
	}
	replaced := func(c facts.Change) bool {
		return slices.ContainsFunc(changes, func(d facts.Change) bool { return d.Address == c.Address && d.Deposed == c.Deposed })
	}
	p.Terraform.Changes = slices.Concat(slices.DeleteFunc(slices.Clone(p.Terraform.Changes), replaced), changes)
	slices.SortStableFunc(p.Terraform.Changes, func(a, b facts.Change) int { return strings.Compare(a.Address, b.Address) })
	p.Grown = true
	return p, nil
}
