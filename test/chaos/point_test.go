package chaos_test

import (
	"fmt"
	"slices"
)

// A point is a workflow's nth call of an activity. Calls for different nodes count apart, so they share a point.
type point struct {
	workflow, activity string
	nth                int
}

func (p point) String() string {
	if p.nth > 1 {
		return fmt.Sprint(p.activity, "-", p.nth)
	}
	return p.activity
}

// reaches is also true for a later call, since a resumed run repeats its preflight.
func (p point) reaches(target point) bool {
	return p.workflow == target.workflow && p.activity == target.activity && p.nth >= target.nth
}

type moment string

const (
	// before: Temporal has handed the activity over, and none of it has run.
	before moment = "before"
	// during: it is waiting for the answer to its first change or, if it makes none, to its first request.
	during moment = "during"
	// after: it has returned, and Temporal has not been told.
	after moment = "after"
)

// A system is something that activities talk to.
type system string

const (
	anySystem  system = ""
	docker     system = "docker"
	kubernetes system = "kubernetes"
	rancher    system = "rancher"
	terraform  system = "terraform"
	hook       system = "hook"
	webhook    system = "webhook"
)

// A request is what a system sees of an activity.
type request struct {
	system system
	change bool
}

// A sighting is a point of an undisturbed run, with its requests in order.
type sighting struct {
	point
	requests []request
}

// A trigger is where a fault strikes. Its request matters only during the activity.
type trigger struct {
	point
	moment moment
	request
}

// trigger reports false if the moment needs a request to the system, and the activity makes none.
func (s sighting) trigger(when moment, to system) (trigger, bool) {
	requests := slices.DeleteFunc(slices.Clone(s.requests), func(r request) bool { return to != anySystem && r.system != to })
	if len(requests) == 0 {
		return trigger{point: s.point, moment: when}, when != during
	}
	first := max(0, slices.IndexFunc(requests, func(r request) bool { return r.change }))
	return trigger{s.point, when, requests[first]}, true
}
