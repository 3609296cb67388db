package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// DrainOptions tune the drain of one node.
type DrainOptions struct {
	// Timeout is how long pods may resist eviction before they are deleted.
	Timeout time.Duration
	// Dead says that no kubelet will end the pods, so that nothing is waited for.
	Dead bool
	// Leaving says that the cluster stays. System pods are evicted too, and what
	// is still held at the deadline is not deleted, but blocks the drain.
	Leaving bool
	// SystemPods has those evicted too, from a node that goes ahead of the rest of its cluster.
	SystemPods bool
}

// Drain empties one node. In a cluster that is going away as a whole, what
// budgets still hold at the deadline is deleted. It returns nil only when no
// pod that it should remove is left, or detail accounts for it. That is one line
// on the pods that did not simply go, and comes with an error too.
func (c *Client) Drain(ctx context.Context, clusterUID string, node facts.Member, o DrainOptions, progress func(string)) (detail string, err error) {
	if o.Leaving && o.Dead {
		// A node that the cluster still hears from may be serving, whatever was declared.
		found, err := c.node(ctx, node)
		if err != nil {
			return "", err
		}
		o.Dead = found == nil || !isReady(found)
	}
	d := &drain{
		rules: rulesFor(o.Leaving || o.SystemPods), neverDelete: o.Leaving && !o.Dead,
		Client: c, clusterUID: clusterUID, member: node, dead: o.Dead, progress: progress,
		deadline: time.Now().Add(o.Timeout),
		known:    map[types.UID]*trackedPod{},
		rounds:   map[string]int{},
	}
	if o.Dead {
		// A budget protects nothing on a node that is off.
		d.deadline = time.Now()
	}
	err = d.run(ctx)
	return d.detail(), err
}

// drain is one attempt at one node.
type drain struct {
	*Client
	clusterUID string
	member     facts.Member
	dead       bool
	rules      rules
	// neverDelete is set if a pod whose eviction is refused must not be deleted at the deadline.
	neverDelete bool
	deadline    time.Time
	progress    func(string)

	// all has every pod met, in order; known has the same by UID.
	all   []*trackedPod
	known map[types.UID]*trackedPod
	// rounds counts, for each owner, the listings that showed a new pod of that owner.
	rounds map[string]int
	// listedAt is when the last fresh list was asked for.
	listedAt time.Time
}

func (d *drain) run(ctx context.Context) error {
	if exists, err := d.ensureCordoned(ctx); !exists || err != nil {
		return err
	}
	return poll.Forever(ctx, func() (bool, error) { return d.step(ctx) })
}

// ensureCordoned checks both identities and that the node is cordoned, and reports whether it exists.
func (d *drain) ensureCordoned(ctx context.Context) (bool, error) {
	if err := d.checkCluster(ctx, d.clusterUID); err != nil {
		return false, err
	}
	return d.patchNode(ctx, d.member, cordon)
}

// step lists the pods once, evicts those that are still there, and reports whether none was left.
func (d *drain) step(ctx context.Context) (done bool, err error) {
	now := time.Now()
	left, arrivals, err := d.listPods(ctx, now)
	if err != nil {
		return false, err
	}
	// New pods may mean that someone lifted the cordon, or that this is another node by now.
	stuck := len(left) > 0 && d.stuck(left, now)
	if arrivals || stuck {
		if exists, err := d.ensureCordoned(ctx); !exists || err != nil {
			return true, err
		}
	}
	switch {
	case len(left) == 0:
		return true, nil
	case stuck:
		return false, d.blocked(left)
	}
	if err := d.removeAll(ctx, left, !d.neverDelete && !now.Before(d.deadline)); err != nil {
		return false, err
	}
	d.progress(d.waitingFor(left))
	return false, nil
}

// stuck reports whether the deadline has passed and no pod has any time left.
func (d *drain) stuck(left []*trackedPod, now time.Time) bool {
	for _, t := range left {
		overdue := t.terminating() && now.After(t.graceEnds.Add(d.graceMargin))
		if refused := t.undeletable() || d.neverDelete && t.refused(); !overdue && !refused {
			return false
		}
	}
	return now.After(d.deadline)
}

// waitingFor returns the progress line. Pods whose eviction is refused come first, since an operator can act on those.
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
	note("did not evict %s that kept coming back: %s", describe(d.all, func(t *trackedPod) bool { return t.recurring }, (*trackedPod).String))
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
