package cli

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/internal/poll"
)

// errNoServer is a question that a shared Temporal did not take. Its runs are safe, and go on when it is back.
var errNoServer = errors.New("the Temporal server does not answer")

// lostServer reports whether a call failed because a shared Temporal was away, slow, or gave the call up.
func (s *session) lostServer(ctx context.Context, err error) bool {
	_, unavailable := errors.AsType[*serviceerror.Unavailable](err)
	_, dropped := errors.AsType[*serviceerror.Canceled](err)
	return s.engine == nil && ctx.Err() == nil && (unavailable || dropped || late(err))
}

// answers tells a server that has no worker from one that is not there.
func (s *session) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, err := s.client.CheckHealth(ctx, nil)
	return err == nil
}

// await waits for a workflow's result, through any outage of a shared Temporal.
func await[T any](ctx context.Context, s *session, run client.WorkflowRun) (result T, err error) {
	for err = run.Get(ctx, &result); s.lostServer(ctx, err); err = run.Get(ctx, &result) {
		if err := poll.Sleep(ctx, time.Second); err != nil {
			return result, err
		}
	}
	return result, err
}

func late(err error) bool {
	_, exceeded := errors.AsType[*serviceerror.DeadlineExceeded](err)
	return exceeded || errors.Is(err, context.DeadlineExceeded)
}
