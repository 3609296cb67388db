package kube

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// tenant is a pod that a drain follows.
type tenant struct {
	namespace, name string
	uid             types.UID
	finalizers      []string

	// heldBy is what refused its eviction: a budget, or a webhook's message.
	heldBy    string
	heldSince time.Time
	retryAt   time.Time
	// deleteRefusals counts how often even a delete was refused.
	deleteRefusals int
	// endsBy is when its grace period is over, by this machine's clock, which need not agree with the cluster's.
	endsBy time.Time

	// evicted and deleted say which of the two the API server accepted.
	evicted, deleted bool
	// The drain waits neither for a pod that is recurring in spite of the cordon, nor for one abandoned on a dead node.
	recurring, abandoned bool
}

func (t *tenant) String() string { return t.namespace + "/" + t.name }

func (t *tenant) update(pod *corev1.Pod, now time.Time) {
	t.finalizers = pod.Finalizers
	if pod.DeletionTimestamp == nil {
		return
	}
	// The grace period drops to zero once the containers have ended.
	if endsBy := now.Add(gracePeriod(pod)); !t.ending() || endsBy.Before(t.endsBy) {
		t.endsBy = endsBy
	}
}

func (t *tenant) ending() bool { return !t.endsBy.IsZero() }

// told reports whether the pod is on its way out, although the last look may not show that yet.
func (t *tenant) told() bool { return t.evicted || t.deleted || t.ending() }

// held reports whether the pod is still running because its removal was refused.
func (t *tenant) held() bool { return t.heldBy != "" && !t.told() }

// undeletable allows for a few refusals, since a busy server sheds requests too.
func (t *tenant) undeletable() bool { return t.held() && t.deleteRefusals >= 3 }

// hold spaces the tries out, so that a cluster full of held pods does not flood its API server.
func (t *tenant) hold(by string) {
	const slowestRetry = 10 * time.Second
	now := time.Now()
	if t.heldSince.IsZero() {
		t.heldSince = now
	}
	t.heldBy, t.retryAt = by, now.Add(min(now.Sub(t.heldSince), slowestRetry))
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
