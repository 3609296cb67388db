// Package poll waits for the outside world.
package poll

import (
	"context"
	"math"
	"time"
)

const (
	firstPause   = 25 * time.Millisecond
	longestPause = 2 * time.Second
)

// Until calls check at once, and then less and less often, until it is done or
// fails. It returns false and no error if a check after the timeout is still not done.
func Until(ctx context.Context, timeout time.Duration, check func() (done bool, err error)) (bool, error) {
	deadline := time.Now().Add(timeout)
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		left := time.Until(deadline)
		if done, err := check(); done || err != nil || left <= 0 {
			return done && err == nil, err
		}
		if err := Sleep(ctx, min(pause, left)); err != nil {
			return false, err
		}
	}
}

// Forever is Until for a wait that only check or ctx can end.
func Forever(ctx context.Context, check func() (done bool, err error)) error {
	_, err := Until(ctx, math.MaxInt64, check)
	return err
}

// Sleep pauses, or returns ctx's error as soon as it has one.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
