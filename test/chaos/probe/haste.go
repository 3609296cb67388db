package probe

import (
	"cmp"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"
)

func (p *probe) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &inbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, p.Settings}
}

type inbound struct {
	interceptor.WorkflowInboundInterceptorBase
	Settings
}

func (i *inbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&haste{interceptor.WorkflowOutboundInterceptorBase{Next: next}, i.Settings})
}

// haste shortens an activity's waits, and leaves its number of attempts alone.
type haste struct {
	interceptor.WorkflowOutboundInterceptorBase
	Settings
}

func (h *haste) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	options := workflow.GetActivityOptions(ctx)
	if options.HeartbeatTimeout > 0 {
		options.HeartbeatTimeout = cmp.Or(h.HeartbeatTimeout, options.HeartbeatTimeout)
	}
	if policy := options.RetryPolicy; policy != nil {
		policy.InitialInterval = cmp.Or(h.FirstRetry, policy.InitialInterval)
	}
	return h.Next.ExecuteActivity(workflow.WithActivityOptions(ctx, options), name, args...)
}
