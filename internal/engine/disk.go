package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// DiskFullError reports that nothing more can be written to an engine's folder.
type DiskFullError struct{ Dir string }

func (e *DiskFullError) Error() string {
	return fmt.Sprintf("the disk that holds %q is full: free some space and run the same command again; no record of a run is lost", e.Dir)
}

// UnlessDiskFills calls use, and ends it with a *DiskFullError if the disk fills up.
// The server itself would try each write again for ever, and in silence.
func (e *Engine) UnlessDiskFills(ctx context.Context, use func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.log.diskFull, cancel)()
	err := use(ctx)
	if full := context.Cause(e.log.diskFull); err != nil && full != nil {
		return full
	}
	return err
}

// checkDiskSpace returns a *DiskFullError if a small file does not fit. Unlike a count
// of free blocks, trying also sees a quota, and the blocks that are kept for root.
func (f folder) checkDiskSpace() error {
	const size = 256 << 10
	if f == inMemory {
		return nil
	}
	// The process can end during a check. With a fixed name, the next check removes what that left.
	trial := f.path(trialFile)
	defer os.Remove(trial)
	if err := os.WriteFile(trial, make([]byte, size), fileMode); errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return &DiskFullError{string(f)}
	}
	return nil
}
