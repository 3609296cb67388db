package kube

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sundown/sundown/internal/lists"
)

// removeAll evicts each pod whose removal has not been accepted yet.
func (d *drain) removeAll(ctx context.Context, pods []*trackedPod, overdue bool) error {
	due := lists.Filter(pods, func(t *trackedPod) bool { return !t.removalAccepted() && (overdue || !time.Now().Before(t.retryAt)) })
	return inParallel(ctx, d.inFlight, due, func(t *trackedPod) error { return d.remove(ctx, t, overdue) })
}

// remove evicts a pod and, if that is refused when the drain is overdue, deletes it.
func (d *drain) remove(ctx context.Context, t *trackedPod, overdue bool) error {
	err := d.evict(ctx, t)
	if !isRefusal(err) {
		t.evicted = err == nil
		return d.removalError(ctx, "evict", t, err)
	}
	t.recordRefusal(d.refuser(t, err))
	if !overdue {
		return nil
	}
	err = d.api.CoreV1().Pods(t.namespace).Delete(ctx, t.name, *t.deleteOptions())
	if !isRefusal(err) {
		t.deleted = err == nil
		return d.removalError(ctx, "delete", t, err)
	}
	t.recordRefusal(d.cause(err))
	t.deleteRefusals++
	return nil
}

// deleteOptions leave the grace period to the pod, and cannot hit another pod that has taken its name.
func (t *trackedPod) deleteOptions() *metav1.DeleteOptions {
	return metav1.NewPreconditionDeleteOptions(string(t.uid))
}

// removalError passes over a pod that has gone, or has been replaced, since it was listed.
func (d *drain) removalError(ctx context.Context, verb string, t *trackedPod, err error) error {
	if isGone(err, t.name) || apierrors.IsConflict(err) {
		return nil
	}
	return d.problem(ctx, verb+" pod "+t.String(), err)
}

func (c *Client) evict(ctx context.Context, t *trackedPod) error {
	post := func(eviction runtime.Object) error {
		// Left to itself, client-go would sleep through ten of a budget's Retry-After answers.
		return c.api.CoreV1().RESTClient().Post().Namespace(t.namespace).Resource("pods").Name(t.name).SubResource("eviction").
			MaxRetries(0).Body(eviction).Do(ctx).Error()
	}
	meta := metav1.ObjectMeta{Namespace: t.namespace, Name: t.name}
	err := post(&policyv1.Eviction{ObjectMeta: meta, DeleteOptions: t.deleteOptions()})
	if apierrors.IsBadRequest(err) && !isRefusal(err) {
		// Before Kubernetes 1.22 an eviction is policy/v1beta1.
		return post(&policyv1beta1.Eviction{ObjectMeta: meta, DeleteOptions: t.deleteOptions()})
	}
	return err
}

// isRefusal reports whether a working API server said no to the removal of
// this one pod. It answers 500 for a pod under two budgets, and for a webhook
// that is down, as one may be whose own pods were just evicted.
func isRefusal(err error) bool {
	if err == nil {
		return false
	}
	return apierrors.IsTooManyRequests(err) ||
		apierrors.IsInternalError(err) && !apierrors.IsUnexpectedServerError(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) ||
		admissionDenial.MatchString(err.Error())
}

var (
	admissionDenial = regexp.MustCompile(`(admission webhook|ValidatingAdmissionPolicy) .* denied (the )?request`)
	budgetName      = regexp.MustCompile(`disruption budget (\S+)`)
)

// refuser names what refused an eviction. A budget's name is only in the text of the cause.
func (c *Client) refuser(t *trackedPod, err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			if match := budgetName.FindStringSubmatch(cause.Message); match != nil {
				return "budget " + t.namespace + "/" + match[1]
			}
		}
	}
	if strings.Contains(err.Error(), "more than one PodDisruptionBudget") {
		return "more than one budget"
	}
	return c.cause(err)
}
