package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Amend applies a spec that was read again, and more skips, to an approved plan.
// The spec may replace credentials and timeouts, set protect and leave things out. It
// may not add a target. An edited hook awaits approval, unless finished says that it has run.
func (p Plan) Amend(s spec.Spec, more Skips, finished func(spec.Step) bool) (Plan, error) {
	stepsErr := errors.Join(sameHookOrder(p.Spec, s), p.checkSameBackups(s, more, finished))
	s.Rescue = cmp.Or(s.Rescue, p.Spec.Rescue) // so that its skip is recorded on each node
	s.Hooks = slices.Clone(s.Hooks)
	for i, ran := range p.Spec.Hooks {
		if finished(spec.Step(ran.Name)) {
			// The report must go on showing the command that ran.
			at := slices.IndexFunc(s.Hooks, func(h spec.Hook) bool { return h.Name == ran.Name })
			if at < 0 {
				s.Hooks = slices.Insert(s.Hooks, min(i, len(s.Hooks)), ran)
			} else {
				s.Hooks[at] = ran
			}
		}
	}
	nodes, err := p.amendNodes(withSourceNodes(p.Source, s), p.Skips.With(more))
	amended, err := p.amend(s, more, nodes, errors.Join(err, stepsErr))
	if amended.ApprovedHooks == nil {
		amended.ApprovedHooks = p.Spec.Hooks
	}
	if len(amended.EditedHooks()) == 0 {
		amended.ApprovedHooks = nil
	}
	return amended, err
}

func (p Plan) amend(s spec.Spec, more Skips, nodes []Node, err error) (Plan, error) {
	if err := more.Check(p); err != nil {
		return p, err
	}
	amended := p
	amended.Spec, amended.Skips, amended.Nodes = s, p.Skips.With(more), nodes
	amended.Peers, amended.Planned = withLogin(p.Peers, s), withLogin(p.Planned, s)
	amended = amended.Within(p)
	if p.Goal.Runbook().AppliesConfiguration && s.Terraform == nil {
		err = errors.New("the terraform section is gone")
	}
	if err = errors.Join(err, amended.checkDropped(), checkSameSource(p.Source, s), sameHooks(p.Spec, s), sameTargets(p.Spec, s)); err != nil {
		return p, spec.Problem{Code: spec.CodeRunInProgress,
			Message: fmt.Sprintf("%s has an unfinished run with other targets: %s", p.Spec.Name, strings.ReplaceAll(err.Error(), "\n", "; ")),
			Fix:     fmt.Sprintf("undo that change to finish the run, or end it with `sundown cancel %s`", p.Spec.Name)}
	}
	return amended, nil
}

func sameTargets(was, now spec.Spec) error {
	switch {
	case now.Name != was.Name:
		return errors.New("the name changed")
	case (now.Order == spec.OrderDeleteFirst) != (was.Order == spec.OrderDeleteFirst):
		return errors.New("the order changed")
	case now.Drain.DeleteVolumes && !was.Drain.DeleteVolumes:
		return errors.New("drain.deleteVolumes is new")
	case now.Purge.Scope == spec.ScopeHost && was.Purge.Scope != spec.ScopeHost:
		return errors.New("the purge's scope grew to host")
	case contactsHosts(now) && !contactsHosts(was):
		return errors.New("the purge's scope is no longer none")
	case now.Rancher != nil && (was.Rancher == nil || now.Rancher.URL != was.Rancher.URL || now.Rancher.Cluster != was.Rancher.Cluster):
		return errors.New("the Rancher cluster is new")
	case now.Terraform == nil:
		return nil
	case was.Terraform == nil:
		return errors.New("the terraform section is new")
	case now.Terraform.All && !was.Terraform.All:
		return errors.New("terraform.all is new")
	}
	if added := notCoveredBy(now.Terraform.Targets, was.Terraform.Targets); len(added) > 0 && !was.Terraform.All {
		return errors.New("new in terraform.targets: " + few(added))
	}
	if exposed := notCoveredBy(was.Terraform.Keep, now.Terraform.Keep); len(exposed) > 0 {
		return errors.New("gone from terraform.keep: " + few(exposed))
	}
	return nil
}

// sameHooks lets a hook be edited or removed. A new one, or one at another moment, would never run.
func sameHooks(was, now spec.Spec) error {
	for _, h := range now.Hooks {
		old, _ := hookNamed(was, h.Name)
		if old.Name != h.Name || placeOf(old) != placeOf(h) {
			return fmt.Errorf("the hook %s is new, or has moved", h.Name)
		}
	}
	return nil
}

// sameHookOrder refuses to swap two hooks of one moment, since the steps keep the approved order.
func sameHookOrder(was, now spec.Spec) error {
	last := map[hookPlace]int{}
	for _, h := range now.Hooks {
		moment := hookPlace{before: h.Before, after: h.After}
		at := slices.IndexFunc(was.Hooks, func(old spec.Hook) bool { return old.Name == h.Name })
		if at >= 0 && at < last[moment] {
			return fmt.Errorf("the hook %s has moved", h.Name)
		}
		last[moment] = max(at, last[moment])
	}
	return nil
}

// withLogin gives nodes the login that s has for them.
func withLogin(nodes []Node, s spec.Spec) []Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		n := &nodes[i]
		if j := slices.IndexFunc(s.Nodes, func(entry spec.Node) bool {
			return entry.Address == n.Listed.Address && entry.SSH.Port == n.Listed.SSH.Port
		}); j >= 0 {
			n.Listed = s.Nodes[j]
		}
		n.Access.SSH = n.Listed.SSH.Over(s.SSH)
	}
	return nodes
}

// amendNodes gives each node its access from s, and drops those that s no longer has.
func (p Plan) amendNodes(s spec.Spec, skips Skips) ([]Node, error) {
	nodes := slices.Clone(p.Nodes)
	discovers := len(s.Nodes) == 0 && namesCluster(s)
	discovered := len(withSourceNodes(p.Source, p.Spec).Nodes) == 0
	for i := range nodes {
		n := &nodes[i]
		n.Access.SSH = n.Listed.SSH.Over(s.SSH)
		// A node that the cluster added to the list was never in the spec, and so cannot leave it.
		n.Dropped = !discovers && (n.Listed.Address != "" || (discovered || n.Dropped) && p.Goal.Runbook().TakesEveryNode)
	}
	byAddress := newIndex(p.Nodes, func(n Node) []string { return []string{n.Access.Address} })
	for _, listed := range Listed(s) {
		found := byAddress.find([]string{listed.Access.Address})
		// Hosts behind NAT share an address, and hosts behind two bastions their port as well.
		for _, same := range []func(Node) bool{
			func(n Node) bool { return n.Access.Endpoint() == listed.Access.Endpoint() },
			func(n Node) bool { return n.Listed.Name == listed.Listed.Name },
		} {
			if len(found) > 1 {
				found = lists.Filter(found, func(i int) bool { return same(p.Nodes[i]) })
			}
		}
		switch {
		case len(found) == 1 && (p.Goal.Runbook().TakesEveryNode || p.Nodes[found[0]].isEntry(listed, s)):
			n := &nodes[found[0]]
			n.Access, n.Listed, n.Dropped = listed.Access, listed.Listed, false
		// Where only some nodes go, the list has the others too.
		case p.Goal.Runbook().TakesEveryNode:
			return nil, fmt.Errorf("the node %s is new", listed.Name)
		}
	}
	// The command still names it, so ignoring it would report "done" for a node that was not removed.
	for _, n := range nodes {
		if p.Goal.Runbook().NamesNodes && n.Dropped && !skips.On(spec.StepPurge, n) {
			return nil, fmt.Errorf("the node %s is being removed, and left the spec", n.Name)
		}
	}
	return nodes, nil
}

// isEntry tells the node's own entry in s from that of a node which stays, and shares its address.
func (n Node) isEntry(entry Node, s spec.Spec) bool {
	if entry.Listed.Name != "" {
		return n.HasName(entry.Listed.Name)
	}
	shared := len(lists.Filter(s.Nodes, func(other spec.Node) bool { return other.Address == entry.Listed.Address })) > 1
	return entry.Access.Endpoint() == n.Access.Endpoint() || !shared && n.Listed.Address != ""
}

// checkDropped refuses to leave a node alone and yet destroy its machine.
func (p Plan) checkDropped() error {
	destroyed := address.NewIndex(p.Destroys())
	for _, n := range p.Nodes {
		if n.Dropped && !p.Skips.Step(spec.StepDestroy) && len(destroyed.Under(n.Machines...)) > 0 {
			return fmt.Errorf("the node %s left the spec, yet its machine is still a target", n.Name)
		}
	}
	return nil
}
