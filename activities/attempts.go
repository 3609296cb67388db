package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// Failed is one attempt that ended with err.
func Failed(err error, at time.Time) facts.Failures {
	problem := Problems(err)[0]
	return oneFailure(problem.Code, problem.Message, at)
}

func oneFailure(code spec.Code, message string, at time.Time) facts.Failures {
	const longest = 600
	// A command's last words say the most, and the message's first ones which command it was.
	if text := []rune(message); len(text) > longest {
		message = fmt.Sprintf("%s … %s", string(text[:longest/2]), string(text[len(text)-longest/2:]))
	}
	return facts.Failures{Total: 1, Sample: []spec.Failure{{Time: at.UTC(), Code: code, Message: message}}}
}

// withUnreported adds the attempts ahead of this one that ended without reporting, as a killed one does.
func withUnreported(f facts.Failures, attempt int32, noticed time.Time) facts.Failures {
	for f.Total < int(attempt)-1 {
		f = f.Plus(oneFailure(spec.CodeInterrupted, "the process that was running this ended, or stopped answering", noticed), facts.MaxFailures)
	}
	return f
}

// resumed returns the progress with which an attempt begins.
func resumed(ctx context.Context) (p Progress) {
	info := activity.GetInfo(ctx)
	// A first attempt has none.
	_ = activity.GetHeartbeatDetails(ctx, &p)
	p.Waiting, p.Failures = "", withUnreported(p.Failures, info.Attempt, info.StartedTime)
	return p
}

// failuresKey is the key that a result gains if earlier attempts failed. Temporal's history does not have them.
const failuresKey = "failedAttempts"

// FailuresBefore returns the failed attempts that an activity's result tells of.
func FailuresBefore(result json.RawMessage) (failures facts.Failures) {
	var keys map[string]json.RawMessage
	// Most results tell of none.
	_ = json.Unmarshal(result, &keys)
	_ = json.Unmarshal(keys[failuresKey], &failures)
	return failures
}

// FailureReporter is the worker's interceptor that adds the failed attempts to each activity's result.
type FailureReporter struct {
	interceptor.WorkerInterceptorBase
}

// InterceptActivity implements interceptor.WorkerInterceptor.
func (*FailureReporter) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &reporting{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type reporting struct {
	interceptor.ActivityInboundInterceptorBase
}

func (r *reporting) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	result, err := r.Next.ExecuteActivity(ctx, in)
	if err != nil || activity.GetInfo(ctx).Attempt == 1 {
		return result, err
	}
	keys := map[string]json.RawMessage{}
	encoded, err := json.Marshal(result)
	if err == nil && result != nil {
		err = json.Unmarshal(encoded, &keys)
	}
	if err == nil {
		keys[failuresKey], err = json.Marshal(resumed(ctx).Failures)
	}
	return keys, err
}
