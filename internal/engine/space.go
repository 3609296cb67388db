package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// FullError reports that nothing more can be written to an engine's folder.
type FullError struct{ Dir string }

func (e *FullError) Error() string {
	return fmt.Sprintf("the disk that holds %q is full: free some space and run the same command again; no record of a run is lost", e.Dir)
}

// While calls use, and ends it with a *FullError if the disk fills up.
// The server itself would try each write again for ever, and in silence.
func (e *Engine) While(ctx context.Context, use func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.log.room, cancel)()
	err := use(ctx)
	if full := context.Cause(e.log.room); err != nil && full != nil {
		return full
	}
	return err
}

// checkRoom returns a *FullError if a small file does not fit. Unlike a count
// of free blocks, trying also sees a quota, and the blocks that are kept for root.
func (f folder) checkRoom() error {
	const size = 256 << 10
	if f == inMemory {
		return nil
	}
	trial := f.path(fmt.Sprint("trial-", os.Getpid()))
	defer os.Remove(trial)
	if isFull(os.WriteFile(trial, make([]byte, size), fileMode)) {
		return &FullError{string(f)}
	}
	return nil
}

func isFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
