package workflows

import (
	"cmp"

	"github.com/sundown/sundown/spec"
)

// checkConditions refuses orders whose conditions would go unchecked.
func (r *run) checkConditions(orders spec.Request) error {
	switch {
	// Only a run's start makes sure that the template may reach this cluster.
	case orders.Template != "" && orders.Template != r.request.Template:
		return r.rejected("the unfinished run does not come from that template")
	case orders.Expired && !r.onlyIfExpired():
		return r.rejected("the unfinished run does not depend on an expiry")
	case !isWhole(orders) && (orders.Expect != "" || orders.File != ""):
		return rejection(spec.Problem{Code: spec.CodeBadInput, Message: "expect and file count only beside cluster or spec", Fix: "send the whole input again"})
	}
	return nil
}

// under returns the run's request with new orders. Leaving out expect or the expiry does not lift them.
func (r *run) under(orders spec.Request) spec.Request {
	if !isWhole(orders) {
		request := r.request
		request.Live = request.Live || orders.Live
		return request
	}
	orders.Expect, orders.Expired = cmp.Or(orders.Expect, r.request.Expect), r.onlyIfExpired()
	return orders
}
