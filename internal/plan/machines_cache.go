package plan

import (
	"slices"
	"strings"
)

// machineCache keeps the answers of removesMachineOf. They take parsing every address in the plan, and are asked for
// several times in each report, and by each node's step. It is checked against the plan at each use, and so is never stale.
type machineCache struct {
	going, machines []string
	loses           func(resources []string) bool
	answers         map[string]bool
}

// WithCache returns the plan for a caller that keeps asking which machines go. It and its copies are for one goroutine at a time.
func (p Plan) WithCache() Plan {
	p.cache = &machineCache{}
	return p
}

// removesMachine is removesMachineOf for the plan's own changes.
func (p Plan) removesMachine() func(resources []string) bool {
	if p.cache == nil {
		return removesMachineOf(p.Terraform)
	}
	going, machines := removedOrNotFound(p.Terraform), p.Terraform.MachineAddresses()
	if p.cache.loses == nil || !slices.Equal(going, p.cache.going) || !slices.Equal(machines, p.cache.machines) {
		*p.cache = machineCache{going, machines, losesMachineTo(p.Terraform, going), map[string]bool{}}
	}
	// A copy of the plan, with other changes, may refill the cache while the caller still has this function.
	c := *p.cache
	return func(resources []string) bool {
		key := strings.Join(resources, "\n")
		if _, known := c.answers[key]; !known {
			c.answers[key] = c.loses(resources)
		}
		return c.answers[key]
	}
}
