package kube

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/internal/plan"
)

const (
	defaultTimeout = 5 * time.Minute
	firstPoll      = 25 * time.Millisecond
	slowestPoll    = 2 * time.Second
)

// DrainOptions tune the drain of one node.
type DrainOptions struct {
	// Timeout is how long pods may resist eviction before they are deleted. Default: 5m.
	Timeout time.Duration
	// Dead says that no kubelet will end the pods, so that nothing is waited for.
	Dead bool
	// Leaving says that the cluster stays. System pods are evicted too, and what
	// is still held at the deadline is not deleted, but blocks the drain.
	Leaving bool
}

// Drained is what a drain did.
type Drained struct {
	// Evicted and Deleted count pods. Deleted are those whose eviction was refused to the last.
	Evicted, Deleted int
	// Detail is one line that names the pods that did not simply go. It is empty if all did.
	Detail string
}

// Drain empties one node. In a cluster that is going away as a whole, what
// budgets still hold at the deadline is deleted. It returns nil only when no
// pod that it should remove is left, or Detail accounts for it. With an error
// it returns what it had done until then.
func (c *Client) Drain(ctx context.Context, clusterUID string, node plan.Member, o DrainOptions, progress func(string)) (Drained, error) {
	if o.Leaving && o.Dead {
		// A node that the cluster still hears from may be serving, whatever was declared.
		found, err := c.node(ctx, node)
		if err != nil {
			return Drained{}, err
		}
		o.Dead = found == nil || !isReady(found)
	}
	d := &drain{
		rules: rulesFor(o.Leaving), patient: o.Leaving && !o.Dead,
		Client: c, clusterUID: clusterUID, member: node, dead: o.Dead, progress: progress,
		deadline: time.Now().Add(cmp.Or(o.Timeout, defaultTimeout)),
		known:    map[types.UID]*tenant{},
		rounds:   map[string]int{},
	}
	if o.Dead {
		// A budget protects nothing on a node that is off.
		d.deadline = time.Now()
	}
	err := d.run(ctx)
	return d.result(), err
}

// drain is one attempt at one node.
type drain struct {
	*Client
	clusterUID string
	member     plan.Member
	dead       bool
	rules      rules
	// patient drains never delete a pod whose eviction is refused.
	patient  bool
	deadline time.Time
	progress func(string)

	// all has every pod met, in order; known has the same by UID.
	all   []*tenant
	known map[types.UID]*tenant
	// rounds counts, for each owner, the looks that found a new pod of its.
	rounds map[string]int
	looked bool
}

func (d *drain) run(ctx context.Context) error {
	if exists, err := d.secure(ctx); !exists || err != nil {
		return err
	}
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		if done, err := d.pass(ctx); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// secure checks both identities and that the node is cordoned, and reports whether it exists.
func (d *drain) secure(ctx context.Context) (bool, error) {
	if err := d.checkCluster(ctx, d.clusterUID); err != nil {
		return false, err
	}
	return d.patchNode(ctx, d.member, cordon)
}

// pass looks once, asks the pods that are still there to go, and reports whether none was left.
func (d *drain) pass(ctx context.Context) (done bool, err error) {
	now := time.Now()
	left, arrivals, err := d.look(ctx, now)
	if err != nil {
		return false, err
	}
	// New pods may mean that someone lifted the cordon, or that this is another node by now.
	stuck := len(left) > 0 && d.stuck(left, now)
	if arrivals || stuck {
		if exists, err := d.secure(ctx); !exists || err != nil {
			return true, err
		}
	}
	switch {
	case len(left) == 0:
		return true, nil
	case stuck:
		return false, d.blocked(left)
	}
	if err := d.removeAll(ctx, left, !d.patient && !now.Before(d.deadline)); err != nil {
		return false, err
	}
	d.progress(d.waitingFor(left))
	return false, nil
}

// look returns the pods to wait for, and whether any has arrived since the last look.
func (d *drain) look(ctx context.Context, now time.Time) (left []*tenant, arrivals bool, err error) {
	owners := map[string]bool{}
	err = each(ctx, d.api.CoreV1().Pods("").List, onNode(d.member.Name), func(pod *corev1.Pod) {
		if !d.rules.match(pod).evict {
			return
		}
		t := d.known[pod.UID]
		if t == nil {
			t = d.admit(pod, now)
			owners[ownerOf(pod)] = true
		}
		t.update(pod, now)
		t.abandoned = d.dead && t.ending()
		if !t.abandoned && !t.recurring {
			left = append(left, t)
		}
	})
	for owner := range owners {
		d.rounds[owner]++
	}
	arrivals, d.looked = d.looked && len(owners) > 0, true
	return left, arrivals, d.problem(ctx, "list the pods of node "+d.member.Name, err)
}

// admit starts to follow a pod. The first replacement of a pod may only have
// raced the cordon, so it is evicted too. A second one, or a pod that arrives
// after the deadline, ignores the cordon, and would come back for ever.
func (d *drain) admit(pod *corev1.Pod, now time.Time) *tenant {
	t := &tenant{
		namespace: pod.Namespace, name: pod.Name, uid: pod.UID,
		recurring: d.looked && (d.rounds[ownerOf(pod)] >= 2 || !now.Before(d.deadline)),
	}
	d.known[pod.UID] = t
	d.all = append(d.all, t)
	return t
}

// stuck reports whether the deadline has passed and no pod has any time left.
func (d *drain) stuck(left []*tenant, now time.Time) bool {
	for _, t := range left {
		overdue := t.ending() && now.After(t.endsBy.Add(d.graceMargin))
		if refused := t.undeletable() || d.patient && t.held(); !overdue && !refused {
			return false
		}
	}
	return now.After(d.deadline)
}
