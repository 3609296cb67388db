package runs

import (
	"context"
	"crypto/rand"
	"errors"

	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// Sweep runs one sweep to its end. specDir is the spec folder of the embedded worker.
func (c *Client) Sweep(ctx context.Context, request spec.SweepRequest, specDir string) (report spec.SweepReport, err error) {
	err = c.WithSession(ctx, "", func(ctx context.Context, s *Session) error {
		if s.holdsServer() {
			s.activities.SpecDir = specDir
		}
		if err := errors.Join(s.RequireWorker(ctx), s.startActivities()); err != nil {
			return err
		}
		options := client.StartWorkflowOptions{ID: "sundown-sweep/" + rand.Text()[:8], TaskQueue: workflows.TaskQueue}
		run, err := s.client.ExecuteWorkflow(ctx, options, WorkflowSweep, request)
		if err != nil {
			return err
		}
		if request.Execute {
			c.Say("Sweeping as the workflow %s, which goes on if this command is interrupted.", options.ID)
		}
		report, err = await[spec.SweepReport](ctx, s, run)
		return err
	})
	return report, err
}
