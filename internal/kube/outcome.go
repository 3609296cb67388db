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
func (d *drain) waitingFor(left []*trackedPod) string {
	if held := describe(left, (*trackedPod).refused, withRefusal); len(held) > 0 {
		then := "deleting"
		if d.neverDelete {
			then = "giving up"
		}
		return fmt.Sprintf("waiting for %s; %s in %s", few(held), then, max(time.Until(d.deadline), 0).Round(time.Second))
	}
	return fmt.Sprintf("waiting for %s to end", few(lists.Map(left, (*trackedPod).String)))
}

func (d *drain) blocked(left []*trackedPod) error {
	name := d.member.Name
	if held := describe(left, (*trackedPod).refused, withRefusal); d.neverDelete && len(held) > 0 {
		return spec.Problem{
			Code:    spec.CodeDrainBlocked,
			Message: fmt.Sprintf("%s on node %s may not be evicted: %s", prose.Count(len(held), "pod"), name, few(held)),
			Fix:     "add a replica on another node, or relax the budget, and run again; or pass --skip drain:" + name + " to lose those pods with the node, and not wait for its volumes",
		}
	}
	return spec.Problem{
		Code:    spec.CodeDrainBlocked,
		Message: fmt.Sprintf("%s on node %s will not go: %s", prose.Count(len(left), "pod"), name, few(lists.Map(left, withCause))),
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
	deleted := describe(d.all, func(t *trackedPod) bool { return t.deleted }, withRefusal)
	if d.dead {
		note("deleted %s without waiting: %s", deleted)
	} else {
		note("deleted %s after the deadline: %s", deleted)
	}
	note("abandoned %s on the dead node: %s", describe(d.all, func(t *trackedPod) bool { return t.abandoned }, (*trackedPod).String))
	note("left to the purge %s that kept coming back: %s", describe(d.all, func(t *trackedPod) bool { return t.recurring }, (*trackedPod).String))
	return strings.Join(parts, "; ")
}

// describe returns the text for each of the pods that match.
func describe(pods []*trackedPod, match func(*trackedPod) bool, text func(*trackedPod) string) []string {
	return lists.Map(lists.Filter(pods, match), text)
}

func withRefusal(t *trackedPod) string { return fmt.Sprintf("%s (held by %s)", t, t.refusedBy) }

func withCause(t *trackedPod) string {
	switch {
	case t.refused():
		return fmt.Sprintf("%s (its delete is refused: %s)", t, t.refusedBy)
	case len(t.finalizers) > 0:
		return fmt.Sprintf("%s (finalizer %s)", t, few(t.finalizers))
	}
	return t.String() + " (its kubelet has not ended it)"
}
