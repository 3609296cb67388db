package activities

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
)

// beatWatcher passes on, for each heartbeat, the error that would keep it from being sent.
type beatWatcher struct {
	interceptor.WorkerInterceptorBase
	interceptor.ActivityInboundInterceptorBase
	beats chan error
}

func (w *beatWatcher) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	w.Next = next
	return w
}

func (w *beatWatcher) Init(next interceptor.ActivityOutboundInterceptor) error {
	return w.Next.Init(&beatTap{interceptor.ActivityOutboundInterceptorBase{Next: next}, w.beats})
}

type beatTap struct {
	interceptor.ActivityOutboundInterceptorBase
	beats chan<- error
}

func (b *beatTap) RecordHeartbeat(ctx context.Context, _ ...any) {
	select {
	case b.beats <- ctx.Err():
	default:
	}
}

func TestAStepThatIsSlowToStopKeepsItsHeartbeat(t *testing.T) {
	watcher := &beatWatcher{beats: make(chan error, 1)}
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{watcher}})
	var unsent error
	slow := func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithCancel(ctx)
		cancel()
		return withHeartbeat(ctx, "", func(context.Context, *heartbeat) (bool, error) {
			unsent = <-watcher.beats
			return true, nil
		})
	}
	env.RegisterActivity(slow)
	_, err := env.ExecuteActivity(slow)
	require.NoError(t, err)
	require.NoError(t, unsent)
}
