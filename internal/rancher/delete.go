package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

const (
	firstPoll = 25 * time.Millisecond
	maxPoll   = 2 * time.Second
	// deleteAttempts bounds the tries until a delete is accepted. From then on only the timeout does.
	deleteAttempts = 4
)

// Progress is how far a Delete has come.
type Progress struct {
	// Accepted is set once Rancher has begun the removal. Hand it to the next attempt.
	Accepted bool
	// Waiting says what is being waited for.
	Waiting string
}

// Delete deletes the cluster and waits until all its records are gone. It is
// harmless to repeat: accepted is what an earlier attempt reported through progress.
func (c *Client) Delete(ctx context.Context, id plan.ClusterID, accepted bool, progress func(Progress)) error {
	r := &removal{Client: c, id: id, state: Progress{Accepted: accepted}, progress: progress}
	return c.explain(ctx, r.run(ctx))
}

// removal is one attempt at a Delete.
type removal struct {
	*Client
	id       plan.ClusterID
	state    Progress
	progress func(Progress)
	// left is what the last successful look found.
	left remains
}

func (r *removal) run(ctx context.Context) error {
	deadline := time.Now().Add(r.timeout)
	for attempt, delay := 1, firstPoll; ; attempt, delay = attempt+1, min(2*delay, maxPoll) {
		gone, err := r.advance(ctx)
		if gone {
			return nil
		}
		if err != nil {
			if !r.passing(ctx, err) || !r.state.Accepted && attempt >= deleteAttempts {
				return err
			}
			r.report(r.state.Accepted, "Rancher to answer: "+r.explain(ctx, err).Error())
		}
		if r.state.Accepted && time.Now().After(deadline) {
			return r.timedOut(ctx, err)
		}
		if err := sleep(ctx, delay); err != nil {
			return err
		}
	}
}

// advance looks at the cluster, and sends the DELETE if Rancher is not at work yet.
func (r *removal) advance(ctx context.Context) (gone bool, err error) {
	left, err := r.look(ctx)
	if err != nil {
		return false, err
	}
	r.left = left
	if !left.exist() && len(left.machines) == 0 {
		return true, nil
	}
	if left.exist() && !left.target().removing {
		if _, err := r.send(ctx, http.MethodDelete, left.target().path); notFound(err) {
			return false, errUnsettled
		} else if err != nil {
			return false, err
		}
	}
	r.report(true, r.waiting())
	return false, nil
}

// passing reports whether looking again may help. While Rancher restarts, what
// stands in front of it can answer anything.
func (r *removal) passing(ctx context.Context, err error) bool {
	if answer, ok := errors.AsType[*statusError](err); ok {
		return answer.passing() || answer.status == http.StatusNotFound
	}
	problem, _ := errors.AsType[spec.Problem](r.explain(ctx, err))
	return problem.Code == spec.CodeRancherUnreachable || errors.Is(err, errNotRancher)
}

func (r *removal) report(accepted bool, waiting string) {
	if state := (Progress{accepted, waiting}); state != r.state {
		r.state = state
		r.progress(state)
	}
}

func (r *removal) waiting() string {
	if message := r.quote(r.left.message()); message != "" {
		return "Rancher to remove the cluster: " + message
	}
	return "Rancher to remove the cluster"
}

// timedOut says what holds the removal up. Stripping a finalizer is left to a
// person, because it orphans whatever that finalizer was to clean up.
func (r *removal) timedOut(ctx context.Context, last error) error {
	message := fmt.Sprintf("cluster %s is not gone from Rancher after %s", r.id.ID, r.timeout)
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
		message += "; its machines " + some(names) + " are left" + heldBy(distinct(finalizers...))
	}
	if last != nil {
		message += "; the last look failed: " + r.explain(ctx, last).Error()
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
	raw, err := get[struct{ Metadata metadata }](ctx, r.Client, under(managementPath, r.id.ID))
	if err != nil {
		return nil
	}
	return raw.Metadata.Finalizers
}

func heldBy(finalizers []string) string {
	if len(finalizers) == 0 {
		return ""
	}
	return ", with the finalizers " + some(finalizers)
}
