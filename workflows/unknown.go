package workflows

import (
	"fmt"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/sundown/sundown/spec"
)

// unknown fails a workflow whose type is misspelt. It would otherwise stay open
// for ever, and might hold a cluster's id.
func unknown(ctx workflow.Context, _ converter.EncodedValues) error {
	return rejection(spec.Problem{Code: spec.CodeBadInput,
		Message: fmt.Sprintf("there is no workflow type %q", workflow.GetInfo(ctx).WorkflowType.Name),
		Fix:     "write Preflight, Teardown, RemoveNode, Apply or Sweep"})
}
