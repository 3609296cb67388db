package upgrade_test

import (
	"bytes"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"
)

// eachTeardown checks each release's history of a teardown that went all the way.
func eachTeardown(t *testing.T, check func(*testing.T, *historypb.History)) {
	eachRelease(t, func(t *testing.T, r release) {
		check(t, r.history(t, r.list(t, "histories/teardown-*-Teardown-done.json.gz")[0]))
	})
}

func TestAWorkflowThatIsChangedFailsToReplay(t *testing.T) {
	eachTeardown(t, func(t *testing.T, history *historypb.History) {
		for what, change := range map[string]verification{
			"a step is added": func(ctx workflow.Context, call func(string) workflow.Future) workflow.Future {
				_ = workflow.Sleep(ctx, time.Second) // the replay fails either way
				return call("VerifyHost")
			},
			"a step is dropped": func(ctx workflow.Context, _ func(string) workflow.Future) workflow.Future {
				done, settle := workflow.NewFuture(ctx)
				settle.Set(&commonpb.Payloads{}, nil)
				return done
			},
			"another activity is called": func(_ workflow.Context, call func(string) workflow.Future) workflow.Future {
				return call("PurgeHost")
			},
		} {
			assert.ErrorContains(t, replay(history, &changer{change: change}), "TMPRL1100", what)
		}

		guarded := func(ctx workflow.Context, call func(string) workflow.Future) workflow.Future {
			if workflow.GetVersion(ctx, "pause-before-verifying", workflow.DefaultVersion, 1) == 1 {
				_ = workflow.Sleep(ctx, time.Second) // no recorded run comes here
			}
			return call("VerifyHost")
		}
		assert.NoError(t, replay(history, &changer{change: guarded}), "a change behind GetVersion")
	})
}

func TestARenamedKeyIsNoticed(t *testing.T) {
	eachTeardown(t, func(t *testing.T, history *historypb.History) {
		// The history is given a key that today's types lack, which is how a rename would look.
		rename := func(payloads *commonpb.Payloads) {
			for _, p := range payloads.GetPayloads() {
				p.Data = bytes.ReplaceAll(p.Data, []byte(`"machineID"`), []byte(`"machine"`))
			}
		}
		for _, event := range history.Events {
			rename(event.GetActivityTaskScheduledEventAttributes().GetInput())
			rename(event.GetActivityTaskCompletedEventAttributes().GetResult())
		}
		require.ErrorContains(t, checkActivities(history), ".pin.id.machine was")
		require.ErrorContains(t, replay(history), ".facts.id.machine was")
	})
}

func TestAnApprovalReplaysAlthoughPlansHaveOtherDigestsByNow(t *testing.T) {
	eachTeardown(t, func(t *testing.T, history *historypb.History) {
		digest := regexp.MustCompile(`"plan":"[0-9a-f]+"`)
		approvals := 0
		for _, event := range history.Events {
			for _, p := range event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetArgs().GetPayloads() {
				approvals += len(digest.FindAll(p.Data, -1))
				p.Data = digest.ReplaceAll(p.Data, []byte(`"plan":"0123456789abcdef"`))
			}
		}
		require.NotZero(t, approvals)
		assert.NoError(t, replay(history))
	})
}

// verification stands in for a workflow's call of VerifyHost. It may call any activity with that input.
type verification func(ctx workflow.Context, call func(activity string) workflow.Future) workflow.Future

// changer changes today's workflows without a copy of them.
type changer struct {
	interceptor.WorkerInterceptorBase
	change verification
}

func (c *changer) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &changedWorkflow{interceptor.WorkflowInboundInterceptorBase{Next: next}, c.change}
}

type changedWorkflow struct {
	interceptor.WorkflowInboundInterceptorBase
	change verification
}

func (w *changedWorkflow) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return w.Next.Init(&changedCalls{interceptor.WorkflowOutboundInterceptorBase{Next: next}, w.change})
}

type changedCalls struct {
	interceptor.WorkflowOutboundInterceptorBase
	change verification
}

func (c *changedCalls) ExecuteActivity(ctx workflow.Context, activity string, args ...any) workflow.Future {
	call := func(activity string) workflow.Future { return c.Next.ExecuteActivity(ctx, activity, args...) }
	if activity == "VerifyHost" {
		return c.change(ctx, call)
	}
	return call(activity)
}
