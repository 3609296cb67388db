package kube

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/spec"
)

// each lists page by page, so that a large cluster's pods are never all in memory.
func each[Item, List runtime.Object](
	ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), options metav1.ListOptions, visit func(Item),
) error {
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return list(ctx, o) })
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}

// onNode selects the pods of one node.
func onNode(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", name).String()}
}

// named selects one object, which the server can fetch without reading the rest.
func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

// deleteByUID passes over an object that has gone, or has been replaced, since it was read.
func (c *Client) deleteByUID(ctx context.Context, kind string, object metav1.Object, remove deleteFunc) error {
	err := remove(ctx, object.GetName(), *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
	if isGone(err, object.GetName()) || apierrors.IsConflict(err) {
		return nil
	}
	return c.problem(ctx, "delete "+kind+" "+fullName(object), err)
}

// isGone tells the API server's own 404 for an object from that of a proxy that has lost the cluster.
func isGone(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

// maxInFlight is a small part of the 200 writes that an API server takes at once by default.
// Unlike a rate, this bound lets a quick server go quickly and eases off a slow one.
const maxInFlight = 32

// semaphores is shared by the whole process, since each node's drain has a Client of its own.
var semaphores sync.Map

func semaphoreFor(server string) *semaphore.Weighted {
	shared, _ := semaphores.LoadOrStore(server, semaphore.NewWeighted(maxInFlight))
	return shared.(*semaphore.Weighted)
}

// inParallel calls do for each item, within the semaphore's limit. One item's failure does not stop the others, unless
// many find the server unreachable: each would wait for its own timeout.
func inParallel[T any](ctx context.Context, s *semaphore.Weighted, items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var unanswered atomic.Int32
	var running sync.WaitGroup
	for i := 0; i < len(items) && unanswered.Load() < maxInFlight && s.Acquire(ctx, 1) == nil; i++ {
		running.Go(func() {
			defer s.Release(1)
			if errs[i] = do(items[i]); fault.Is(errs[i], spec.CodeKubernetesUnreachable) {
				unanswered.Add(1)
			}
		})
	}
	running.Wait()
	return cmp.Or(ctx.Err(), oneOfEachCode(errs...))
}

func fullName(object metav1.Object) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
