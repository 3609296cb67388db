// Package probe is the crash matrix's eye inside a worker. The matrix builds commands of
// its own that call NewWorker in place of the SDK's worker.New; those that ship never import it.
package probe

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"
)

// Variable holds the Settings, as JSON.
const Variable = "SUNDOWN_PROBE"

// Settings say where to report. A duration that is set replaces the workflows' own, to save waiting.
type Settings struct {
	Address          string
	HeartbeatTimeout time.Duration
	FirstRetry       time.Duration
}

// An Attempt is sent twice over a connection of its own: before the activity begins, and after it has
// returned but before Temporal knows. Each time the worker waits for one byte in answer.
type Attempt struct {
	PID      int
	Workflow string
	Activity string
	// Call is the same for all the attempts at one call of the activity.
	Call  string
	Input json.RawMessage
	// Failed is set in the second report if the activity returned an error.
	Failed bool
}

// NewWorker is worker.New, for a worker that reports each attempt at an activity.
func NewWorker(c client.Client, taskQueue string, options worker.Options) worker.Worker {
	p := &probe{}
	if err := json.Unmarshal([]byte(os.Getenv(Variable)), &p.Settings); err != nil {
		panic(Variable + ": " + err.Error())
	}
	options.Interceptors = append(options.Interceptors, p)
	return worker.New(c, taskQueue, options)
}

type probe struct {
	interceptor.WorkerInterceptorBase
	Settings
}

func (p *probe) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &reporter{interceptor.ActivityInboundInterceptorBase{Next: next}, p.Address}
}

type reporter struct {
	interceptor.ActivityInboundInterceptorBase
	address string
}

func (r *reporter) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	input, err := json.Marshal(in.Args)
	if err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", r.address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	info := activity.GetInfo(ctx)
	attempt := Attempt{
		PID: os.Getpid(), Workflow: info.WorkflowType.Name, Activity: info.ActivityType.Name,
		Call: info.WorkflowExecution.RunID + "/" + info.ActivityID, Input: input,
	}
	report := func() {
		// The matrix notices a point that was never reported.
		_ = json.NewEncoder(conn).Encode(attempt)
		_, _ = conn.Read(make([]byte, 1))
	}
	report()
	result, err := r.Next.ExecuteActivity(ctx, in)
	attempt.Failed = err != nil
	report()
	return result, err
}
