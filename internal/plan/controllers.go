package plan

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

// Terraform may have installed the very pods that a later step needs. So the release is cut into up to three parts:
// what needs the cluster's services goes while they can be reached, and a controller only after its work.

// needsControllers reports whether a step before the cordon relies on a controller, which the release has to wait for.
func (p Plan) needsControllers() bool {
	return len(p.Outside.NodePools) > 0 || p.Outside.BalancerController && p.Outside.Balancers.RemovedTotal > 0
}

func hasResourcesInServices(_ Findings, p Plan) bool { return len(p.ordered(facts.OrderFirst)) > 0 }
func hasStorageDrivers(_ Findings, p Plan) bool      { return len(p.ordered(facts.OrderStorage)) > 0 }

func (p Plan) ordered(order facts.Order) []string {
	return lists.Map(lists.Filter(p.Terraform.Changes, func(c facts.Change) bool { return c.Order == order }), facts.AddressOfChange)
}

// aroundControllers moves changes out of the release, and refuses one that could go neither in it nor after it.
func (p Plan) aroundControllers() (Plan, []spec.Problem) {
	keepsDrivers, problems := p.keepsStorageDrivers()
	needed := memberOf(slices.Concat(p.Outside.Storage.Drivers, p.Outside.Storage.System, []string{facts.SystemNamespace}))
	p.Terraform.Changes = lists.Map(p.Terraform.Changes, func(c facts.Change) facts.Change {
		switch {
		case c.InService && p.needsControllers():
			c.Order = facts.OrderFirst
		case keepsDrivers && !c.UninstallJob && slices.ContainsFunc(c.Namespaces, needed):
			c.Order = facts.OrderStorage
		}
		return c
	})
	p.Outside.ClaimedVolumes = p.volumesWithTakers()
	for i := range p.Terraform.Changes {
		p.Terraform.Changes[i].ResourceRole = facts.ResourceRole{} // every Terraform step is sent all the changes
	}
	return p, problems
}

// keepsStorageDrivers reports whether a step needs the drivers and they can wait: the drain to unmount volumes, or the reclaim to delete them.
func (p Plan) keepsStorageDrivers() (bool, []spec.Problem) {
	storage := p.Outside.Storage
	reclaims := len(p.Outside.VolumeUIDs) > 0 && !p.Skips.Step(spec.StepReclaim)
	if len(storage.Drivers) == 0 || !reclaims && (len(storage.Users) == 0 || p.Skips.Step(spec.StepDrain)) {
		return false, nil
	}
	refuse := func(changes []facts.Change, why, fix string) (bool, []spec.Problem) {
		return false, []spec.Problem{{Code: spec.CodeNotReleased, Fix: fix,
			Message: fmt.Sprintf("destroying %s may uninstall a storage driver that is still needed, and %s", few(lists.Map(changes, facts.AddressOfChange)), why)}}
	}
	drivers := lists.Filter(p.Terraform.Changes, func(c facts.Change) bool {
		return slices.ContainsFunc(c.Namespaces, memberOf(storage.Drivers)) || p.isDriver(c.Installs)
	})
	needPods := lists.Filter(drivers, func(c facts.Change) bool { return c.UninstallJob || c.Installs != facts.Installation{} })
	const noPods = "it cannot wait for the drain, since no cordoned node would run the Job or the operator that uninstalls it"
	switch {
	case len(needPods) > 0 && reclaims:
		return refuse(needPods, noPods, "delete the volumes' claims yourself first, or go without that step with --skip reclaim")
	case len(needPods) > 0:
		// The pods that Terraform made go before the driver, in its own order.
		ended := memberOf(lists.Map(p.Terraform.Changes, func(c facts.Change) string { return c.EndsPodsIn }))
		if others := lists.Filter(storage.Users, func(namespace string) bool { return !ended(namespace) }); len(others) > 0 {
			return refuse(needPods, noPods, "first stop the pods that mount volumes in "+few(others)+"; if they need no clean shutdown, add --skip drain")
		}
		return false, nil
	case p.deletesFirst() && reclaims && len(drivers) > 0:
		return refuse(drivers, "it cannot wait for the drain, which `order: delete-first` puts after the cluster's delete",
			"take order out of the spec, or leave the volumes with --skip reclaim")
	}
	return !p.deletesFirst(), nil
}

// controllerNotes name what does not go in the release.
func (p Plan) controllerNotes() (notes []string) {
	if first := p.ordered(facts.OrderFirst); len(first) > 0 {
		notes = append(notes, "destroyed first, since their services may need a load balancer or a machine of Karpenter's: "+few(first))
	}
	if drivers := p.ordered(facts.OrderStorage); len(drivers) > 0 {
		notes = append(notes, "destroyed only after the drain, since a storage driver may need them until then: "+few(drivers))
	}
	return notes
}
