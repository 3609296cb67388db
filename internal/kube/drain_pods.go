package kube

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// trackedPod is a pod that a drain has to remove.
type trackedPod struct {
	namespace, name string
	uid             types.UID
	finalizers      []string

	// refusedBy is what refused its eviction: a budget, or a webhook's message.
	refusedBy    string
	refusedSince time.Time
	retryAt      time.Time
	// deleteRefusals counts how often even a delete was refused.
	deleteRefusals int
	// graceEnds is when its grace period is over, by this machine's clock, which need not agree with the cluster's.
	graceEnds time.Time

	// evicted and deleted say which of the two the API server accepted.
	evicted, deleted bool
	// The drain waits neither for a pod that is recurring in spite of the cordon, nor for one abandoned on a dead node.
	recurring, abandoned bool
}

func (t *trackedPod) String() string { return t.namespace + "/" + t.name }

func (t *trackedPod) update(pod *corev1.Pod, now time.Time) {
	t.finalizers = pod.Finalizers
	if pod.DeletionTimestamp == nil {
		return
	}
	// The grace period drops to zero once the containers have ended.
	if endsBy := now.Add(gracePeriod(pod)); !t.terminating() || endsBy.Before(t.graceEnds) {
		t.graceEnds = endsBy
	}
}

func (t *trackedPod) terminating() bool { return !t.graceEnds.IsZero() }

// removalAccepted reports whether the pod is being removed, although the last listing may not show that yet.
func (t *trackedPod) removalAccepted() bool { return t.evicted || t.deleted || t.terminating() }

// refused reports whether the pod is still running because its removal was refused.
func (t *trackedPod) refused() bool { return t.refusedBy != "" && !t.removalAccepted() }

// undeletable allows for a few refusals, since a busy server sheds requests too.
func (t *trackedPod) undeletable() bool { return t.refused() && t.deleteRefusals >= 3 }

// recordRefusal backs off, so that a cluster full of protected pods does not flood its API server.
func (t *trackedPod) recordRefusal(by string) {
	const slowestRetry = 10 * time.Second
	now := time.Now()
	if t.refusedSince.IsZero() {
		t.refusedSince = now
	}
	t.refusedBy, t.retryAt = by, now.Add(min(now.Sub(t.refusedSince), slowestRetry))
}

func gracePeriod(pod *corev1.Pod) time.Duration {
	seconds := cmp.Or(pod.DeletionGracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	// More would overflow a Duration, and is for ever just the same.
	return time.Duration(min(*seconds, 1<<31)) * time.Second
}

// ownerOf names what would put a pod back: its controller or, for a bare pod, whoever reuses its name.
func ownerOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return string(owner.UID)
	}
	return fullName(pod)
}

// maxCacheAge bounds how long a cache that has stopped following can hold a drain up.
const maxCacheAge = time.Minute

// listPods returns the pods to wait for, and whether any has arrived since the last listing. Before Kubernetes 1.31, a
// fresh list of one node's pods makes the server read all the cluster's. So a drain that is only waiting reads the
// server's cache, but decides nothing on that alone.
func (d *drain) listPods(ctx context.Context, now time.Time) (left []*trackedPod, arrivals bool, err error) {
	if now.Sub(d.listedAt) < maxCacheAge {
		left, untracked, err := d.listCachedPods(ctx, now)
		if err != nil || !untracked && len(left) > 0 && !d.stuck(left, now) {
			return left, false, err
		}
	}
	owners := map[string]bool{}
	err = d.eachToEvict(ctx, onNode(d.member.Name), func(pod *corev1.Pod) {
		if d.known[pod.UID] == nil {
			d.track(pod, now)
			owners[ownerOf(pod)] = true
		}
		left = d.refresh(left, pod, now)
	})
	for owner := range owners {
		d.rounds[owner]++
	}
	arrivals, d.listedAt = !d.listedAt.IsZero() && len(owners) > 0, now
	return left, arrivals, err
}

// listCachedPods reads the server's cache, which may be stale. It does not start to track a new pod, but only reports it.
func (d *drain) listCachedPods(ctx context.Context, now time.Time) (left []*trackedPod, untracked bool, err error) {
	cached := onNode(d.member.Name)
	cached.ResourceVersion = "0"
	err = d.eachToEvict(ctx, cached, func(pod *corev1.Pod) {
		if d.known[pod.UID] == nil {
			untracked = true
		} else {
			left = d.refresh(left, pod, now)
		}
	})
	return left, untracked, err
}

func (d *drain) eachToEvict(ctx context.Context, options metav1.ListOptions, visit func(*corev1.Pod)) error {
	err := each(ctx, d.api.CoreV1().Pods("").List, options, func(pod *corev1.Pod) {
		if d.rules.match(pod).evict {
			visit(pod)
		}
	})
	return d.problem(ctx, "list the pods of node "+d.member.Name, err)
}

// track starts to track a pod. A pod's first replacement may only have raced the cordon, so it is evicted too. A second
// one, or a pod that arrives after the deadline, ignores the cordon and would come back for ever.
func (d *drain) track(pod *corev1.Pod, now time.Time) {
	t := &trackedPod{
		namespace: pod.Namespace, name: pod.Name, uid: pod.UID,
		recurring: !d.listedAt.IsZero() && (d.rounds[ownerOf(pod)] >= 2 || !now.Before(d.deadline)),
	}
	d.known[pod.UID] = t
	d.all = append(d.all, t)
}

// refresh notes how a known pod is doing, and adds it to left if it is to be waited for.
func (d *drain) refresh(left []*trackedPod, pod *corev1.Pod, now time.Time) []*trackedPod {
	t := d.known[pod.UID]
	t.update(pod, now)
	if t.abandoned = d.dead && t.terminating(); t.abandoned || t.recurring {
		return left
	}
	return append(left, t)
}
