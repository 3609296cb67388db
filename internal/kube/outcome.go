package kube

import (
	"fmt"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// waitingFor is the line of progress. Held pods come first, since an operator can do something about them.
func (d *drain) waitingFor(left []*tenant) string {
	if held := describe(left, (*tenant).held, withHolder); len(held) > 0 {
		then := "deleting"
		if d.patient {
			then = "giving up"
		}
		return fmt.Sprintf("waiting for %s; %s in %s", few(held), then, max(time.Until(d.deadline), 0).Round(time.Second))
	}
	return fmt.Sprintf("waiting for %s to end", few(lists.Map(left, (*tenant).String)))
}

func (d *drain) blocked(left []*tenant) error {
	name := d.member.Name
	if held := describe(left, (*tenant).held, withHolder); d.patient && len(held) > 0 {
		return spec.Problem{
			Code:    spec.CodeDrainBlocked,
			Message: fmt.Sprintf("%s on node %s may not be evicted: %s", prose.Count(len(held), "pod"), name, few(held)),
			Fix:     "add a replica on another node, or relax the budget, and run again; or pass --skip drain:" + name + " to lose those pods with the node, and not wait for its volumes",
		}
	}
	return spec.Problem{
		Code:    spec.CodeDrainBlocked,
		Message: fmt.Sprintf("%s on node %s will not go: %s", prose.Count(len(left), "pod"), name, few(lists.Map(left, withObstacle))),
		Fix:     fmt.Sprintf("clear the cause and run again; or pass --dead %s if the node is off for good, or --skip drain:%s to go on undrained", name, name),
	}
}

// detail names the pods that did not simply go.
func (d *drain) detail() string {
	var parts []string
	note := func(format string, pods []string) {
		if len(pods) > 0 {
			parts = append(parts, fmt.Sprintf(format, prose.Count(len(pods), "pod"), few(pods)))
		}
	}
	deleted := describe(d.all, func(t *tenant) bool { return t.deleted }, withHolder)
	if d.dead {
		note("deleted %s without waiting: %s", deleted)
	} else {
		note("deleted %s after the deadline: %s", deleted)
	}
	note("abandoned %s on the dead node: %s", describe(d.all, func(t *tenant) bool { return t.abandoned }, (*tenant).String))
	note("left to the purge %s that kept coming back: %s", describe(d.all, func(t *tenant) bool { return t.recurring }, (*tenant).String))
	return strings.Join(parts, "; ")
}

// describe returns the text for each of the pods that match.
func describe(pods []*tenant, match func(*tenant) bool, text func(*tenant) string) []string {
	return lists.Map(lists.Filter(pods, match), text)
}

func withHolder(t *tenant) string { return fmt.Sprintf("%s (held by %s)", t, t.heldBy) }

func withObstacle(t *tenant) string {
	switch {
	case t.held():
		return fmt.Sprintf("%s (its delete is refused: %s)", t, t.heldBy)
	case len(t.finalizers) > 0:
		return fmt.Sprintf("%s (finalizer %s)", t, few(t.finalizers))
	}
	return t.String() + " (its kubelet has not ended it)"
}
