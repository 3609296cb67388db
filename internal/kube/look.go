package kube

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxCacheAge bounds how long a cache that has stopped following can hold a drain up.
const maxCacheAge = time.Minute

// listPods returns the pods to wait for, and whether any has arrived since the last look.
//
// Before Kubernetes 1.31 a fresh list of one node's pods has the server read all the cluster's. So
// a drain that is only waiting goes by the server's cache, and decides nothing on that alone.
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

// listCachedPods is a look at the server's cache, which may be behind. It only reports a pod that it does not know.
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

// track starts to follow a pod. The first replacement of a pod may only have
// raced the cordon, so it is evicted too. A second one, or a pod that arrives
// after the deadline, ignores the cordon, and would come back for ever.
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
