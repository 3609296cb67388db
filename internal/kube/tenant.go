package kube

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// trackedPod is a pod that a drain follows.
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

// removalAccepted reports whether the pod is on its way out, although the last look may not show that yet.
func (t *trackedPod) removalAccepted() bool { return t.evicted || t.deleted || t.terminating() }

// refused reports whether the pod is still running because its removal was refused.
func (t *trackedPod) refused() bool { return t.refusedBy != "" && !t.removalAccepted() }

// undeletable allows for a few refusals, since a busy server sheds requests too.
func (t *trackedPod) undeletable() bool { return t.refused() && t.deleteRefusals >= 3 }

// recordRefusal spaces the tries out, so that a cluster full of held pods does not flood its API server.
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
