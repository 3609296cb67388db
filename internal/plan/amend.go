package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/spec"
)

// Amend applies a spec that was read again, and more skips, to an approved plan.
// The spec may replace credentials and timeouts, set protect and leave things
// out. It may not add a target.
func (p Plan) Amend(s spec.Spec, more Skips) (Plan, error) {
	if err := more.Check(p); err != nil {
		return p, err
	}
	amended := p
	amended.Spec, amended.Skips = s, p.Skips.With(more)
	var err error
	amended.Nodes, err = p.amendNodes(p.Source.into(s))
	amended.Peers, amended.Planned = withLogin(p.Peers, s), withLogin(p.Planned, s)
	amended = amended.Within(p)
	if p.Goal == Apply && s.Terraform == nil {
		err = errors.New("the terraform section is gone")
	}
	if err = errors.Join(err, amended.checkDropped(), p.Source.same(s), sameHooks(p.Spec, s), sameTargets(p.Spec, s)); err != nil {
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
	case now.Rancher != nil && (was.Rancher == nil || now.Rancher.URL != was.Rancher.URL || now.Rancher.Cluster != was.Rancher.Cluster):
		return errors.New("the Rancher cluster is new")
	case now.Terraform == nil:
		return nil
	case was.Terraform == nil:
		return errors.New("the terraform section is new")
	case now.Terraform.All && !was.Terraform.All:
		return errors.New("terraform.all is new")
	}
	if added := outside(now.Terraform.Targets, was.Terraform.Targets); len(added) > 0 && !was.Terraform.All {
		return errors.New("new in terraform.targets: " + few(added))
	}
	if exposed := outside(was.Terraform.Keep, now.Terraform.Keep); len(exposed) > 0 {
		return errors.New("gone from terraform.keep: " + few(exposed))
	}
	return nil
}

// sameHooks lets a hook be mended or removed. A new one, or one at another moment, would never run.
func sameHooks(was, now spec.Spec) error {
	for _, h := range now.Hooks {
		old, _ := hookNamed(was, h.Name)
		if old.Name != h.Name || old.Before != h.Before || old.Resource != h.Resource || old.RunsOnNode() != h.RunsOnNode() {
			return fmt.Errorf("the hook %s is new, or has moved", h.Name)
		}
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

func outside(addresses, patterns []string) []string {
	return without(addresses, address.NewIndex(addresses).Under(patterns...))
}

// amendNodes gives each node its access from s, and drops those that s no longer lists.
func (p Plan) amendNodes(s spec.Spec) ([]Node, error) {
	nodes := slices.Clone(p.Nodes)
	discovers := len(s.Nodes) == 0 && (s.Rancher != nil || s.Kubernetes != nil)
	for i := range nodes {
		n := &nodes[i]
		n.Access.SSH = n.Listed.SSH.Over(s.SSH)
		// A node that was added to the list because it needs no login stays.
		n.Dropped = !discovers && (n.Listed.Address != "" || len(p.Spec.Nodes) == 0)
	}
	x := newIndex(p.Nodes, func(n Node) []string { return []string{n.Access.Address, n.Access.endpoint()} })
	for _, listed := range Listed(s) {
		found := x.find([]string{listed.Access.Address}, []string{listed.Access.endpoint()})
		// Where only some nodes go, the list has the others too.
		if p.Goal != Teardown && (len(found) != 1 || listed.Listed.Name != "" && !nodes[found[0]].Called(listed.Listed.Name)) {
			continue
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("the node %s is new", listed.Name)
		}
		n := &nodes[found[0]]
		n.Access, n.Listed, n.Dropped = listed.Access, listed.Listed, false
	}
	return nodes, nil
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
