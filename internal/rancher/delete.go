package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/spec"
)

// deleteAttempts bounds the tries until a delete is accepted. From then on only the timeout does.
const deleteAttempts = 4

// Delete returns once Rancher has begun to remove the cluster, or the cluster is gone. It is harmless to repeat.
func (c *Client) Delete(ctx context.Context, id facts.ClusterID) error {
	r, attempts := &removal{Client: c, id: id}, 0
	return c.explain(ctx, poll.Forever(ctx, func() (bool, error) {
		_, err := r.step(ctx)
		if attempts++; err != nil && attempts < deleteAttempts && r.retryable(ctx, err) {
			return false, nil
		}
		return true, err
	}))
}

// AwaitGone waits until all the cluster's records are gone. Call it only after Delete has
// succeeded: it takes a 403 for the end of a cluster whose rights went with it.
func (c *Client) AwaitGone(ctx context.Context, id facts.ClusterID, progress func(string)) error {
	r := &removal{Client: c, id: id, accepted: true}
	var last error
	gone, err := poll.Until(ctx, c.timeout, func() (gone bool, _ error) {
		switch gone, last = r.step(ctx); {
		case gone:
		case last == nil:
			progress("waiting for Rancher to remove the cluster" + c.messageSuffix(r.left.message()))
		case r.retryable(ctx, last):
			progress("waiting for Rancher to answer: " + c.explain(ctx, last).Error())
		default:
			return false, last
		}
		return gone, nil
	})
	if gone || err != nil {
		return c.explain(ctx, err)
	}
	return r.timedOut(ctx, last)
}

// removal is one call of Delete or AwaitGone.
type removal struct {
	*Client
	id facts.ClusterID
	// accepted is set when Rancher is known to have begun.
	accepted bool
	// left is what the last successful check found.
	left remainder
}

// step looks at the cluster, and sends the DELETE if Rancher is not at work yet.
func (r *removal) step(ctx context.Context) (gone bool, err error) {
	left, err := r.remaining(ctx)
	if err != nil {
		return false, err
	}
	r.left = left
	switch {
	case !left.exist():
		return len(left.machines) == 0, nil
	case left.deleteTarget().removing:
		return false, nil
	}
	// Preflight may have been days ago.
	if err := checkUnprotected(left.records); err != nil {
		return false, err
	}
	if _, err = r.send(ctx, http.MethodDelete, left.deleteTarget().path); notFound(err) {
		return false, errInconsistent
	}
	return false, err
}

// retryable reports whether a retry may help. While Rancher restarts, the proxy in front of it can answer anything.
func (r *removal) retryable(ctx context.Context, err error) bool {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.retryable() || answer.status == http.StatusNotFound
	}
	return fault.Is(r.explain(ctx, err), spec.CodeRancherUnreachable) || errors.Is(err, errNotRancher)
}

// timedOut says what holds the removal up. Stripping a finalizer is left to a
// person, because it orphans whatever that finalizer was to clean up.
func (r *removal) timedOut(ctx context.Context, last error) error {
	message := fmt.Sprintf("cluster %s is not gone from Rancher after %s", r.id.ID, r.timeout)
	if last != nil {
		message = fmt.Sprintf("there is no telling whether cluster %s is gone from Rancher after %s", r.id.ID, r.timeout)
	}
	if said := r.quote(r.left.message()); said != "" {
		message += "; Rancher says: " + said
	}
	if r.left.management != nil {
		message += "; its management record is left" + heldBy(r.managementFinalizers(ctx))
	}
	if p := r.left.provisioning; p != nil {
		message += "; its provisioning record " + p.ID + " is left" + heldBy(p.Metadata.Finalizers)
	}
	if len(r.left.machines) > 0 {
		var names, finalizers []string
		for _, m := range r.left.machines {
			names, finalizers = append(names, m.ID), append(finalizers, m.Metadata.Finalizers...)
		}
		message += "; its machines " + few(names) + " are left" + heldBy(lists.Distinct(finalizers...))
	}
	if last != nil {
		message += "; the last check failed: " + r.explain(ctx, last).Error()
	}
	return spec.Problem{
		Code:    spec.CodeRancherRemoving,
		Message: message,
		Fix: "see in Rancher what the removal waits for, then run the same command again to wait on; " +
			"raise rancher.timeout if it is only slow, or add --skip delete to go on without waiting for Rancher",
	}
}

// managementFinalizers asks the v1 API, since v3 does not show finalizers. They
// only add to a message, so a failure costs nothing else.
func (r *removal) managementFinalizers(ctx context.Context) []string {
	raw, err := get[struct{ Metadata metadata }](ctx, r.Client, pathOf(managementPath, r.id.ID))
	if err != nil {
		return nil
	}
	return raw.Metadata.Finalizers
}

func heldBy(finalizers []string) string {
	if len(finalizers) == 0 {
		return ""
	}
	return ", with the finalizers " + few(finalizers)
}
