// Package workflows holds the runbooks: the order of steps, the waiting and the
// approval. It does no I/O.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/spec"
)

// Teardown takes a whole cluster apart.
func Teardown(ctx workflow.Context, request spec.Request) (spec.Report, error) {
	return execute(ctx, request, (*run).teardown)
}

// Preflight checks that a teardown could finish, and changes nothing.
func Preflight(ctx workflow.Context, request spec.Request) (spec.Report, error) {
	request.DryRun = true
	return execute(ctx, request, (*run).check)
}

func (r *run) teardown(ctx workflow.Context) error {
	if err := r.agree(ctx); err != nil {
		return err
	}
	// The drain normally comes first, since Rancher's proxy dies with the cluster.
	phases := []phase{r.release, r.cordon, r.drain, r.delete, r.purge, r.verify, r.destroy}
	if r.plan.Spec.Order == spec.DeleteFirst {
		phases = []phase{r.release, r.delete, r.cordon, r.drain, r.purge, r.verify, r.destroy}
	}
	for _, phase := range phases {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	return nil
}

// phase ends on all nodes, with its effect seen, before the next begins.
type phase func(workflow.Context) error
