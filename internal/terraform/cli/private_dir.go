package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/spec"
)

// privateDir is a folder for one call's plans and copies of the state, which only this user can read. It also holds the lock
// that keeps other calls out of the root module.
type privateDir struct {
	path  string
	locks []*flock.Flock
}

// Access says how a call shares the root module with other calls.
type Access int

const (
	// Exclusive waits for other calls to end, and for whatever a killed one left running.
	Exclusive Access = iota
	// ExclusiveOrFail waits only 30 seconds. It is for an inspection, which cannot report that it is waiting.
	ExclusiveOrFail
	// ReadOnly is for a call that only reads the state, and so need not wait for a plan to end.
	ReadOnly
)

func newPrivateDir(ctx context.Context, dir string, access Access, progress func(string)) (*privateDir, error) {
	base, err := privateBase()
	if err != nil {
		return nil, err
	}
	waiting := ctx
	if access == ExclusiveOrFail {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
	}
	lock, prefix := folderLock(dir), fmt.Sprintf("%.8x-", sha256.Sum256([]byte(dir)))
	p := &privateDir{locks: []*flock.Flock{lock}}
	err = waitUntilClear(waiting, progress, func() (string, error) {
		if access == ReadOnly {
			return p.create(base, "read-"+prefix)
		}
		if free, err := lock.TryLock(); !free {
			return "another run in " + dir, err
		}
		return p.create(base, prefix)
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fault.New(spec.CodeTerraformLocked, "try again when it has ended", "gave up %v", err)
	}
	if err != nil {
		return nil, errors.Join(err, p.unlock())
	}
	return p, nil
}

// folderLock locks a folder itself, which leaves no file in it.
func folderLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func privateBase() (string, error) {
	base, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprint("sundown-terraform-", os.Getuid())))
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(base, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", misconfigured("set TMPDIR to a folder that you can write to", "cannot keep Terraform's plan: %v", err)
	}
	info, err := os.Lstat(base)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", misconfigured("remove it, or set TMPDIR to another folder", "%s is not a folder that only you can read", base)
	}
	return base, nil
}

// create removes the folders that crashes left, and then makes a new one or says what it must wait for.
func (p *privateDir) create(base, prefix string) (obstacle string, err error) {
	guard := folderLock(base) // or a new folder could pass for abandoned before it is locked
	if err := guard.Lock(); err != nil {
		return "", err
	}
	defer guard.Close()
	entries, err := os.ReadDir(base)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		running, err := removeAbandoned(filepath.Join(base, entry.Name()))
		if strings.HasPrefix(entry.Name(), prefix) && (running != "" || err != nil) {
			return running, err
		}
	}
	if p.path, err = os.MkdirTemp(base, prefix); err != nil {
		return "", err
	}
	lock := folderLock(p.path)
	p.locks = append(p.locks, lock)
	return "", lock.Lock()
}

// removeAbandoned removes a private folder whose owner has died, unless something that it started still runs.
func removeAbandoned(path string) (running string, err error) {
	lock := folderLock(path)
	if abandoned, err := lock.TryLock(); !abandoned {
		return "", err
	}
	defer lock.Close()
	group := groupIn(path)
	for _, process := range slices.Backward(group.Processes()) {
		if !process.IsProvider() {
			return fmt.Sprintf("%s (process %d), which an earlier run left running", process.Name, process.PID), nil
		}
	}
	group.Kill() // a provider that has lost its Terraform idles for ever
	return "", os.RemoveAll(path)
}

func groupIn(path string) supervise.Group { return supervise.Group(filepath.Join(path, "group")) }

// release kills what still runs and removes the folder. If that fails, the next call removes it.
func (p *privateDir) release() error {
	group := groupIn(p.path)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	err := waitUntilClear(ctx, NoProgress, func() (string, error) {
		group.Kill()
		if len(group.Processes()) > 0 {
			return "Terraform's processes to end", nil
		}
		return "", os.RemoveAll(p.path)
	})
	return errors.Join(err, p.unlock())
}

func (p *privateDir) unlock() (err error) {
	for _, lock := range slices.Backward(p.locks) {
		err = errors.Join(err, lock.Close())
	}
	return err
}

// waitUntilClear calls look until it names no obstacle.
func waitUntilClear(ctx context.Context, progress func(string), look func() (obstacle string, err error)) error {
	var obstacle string
	err := poll.Forever(ctx, func() (_ bool, err error) {
		if obstacle, err = look(); obstacle != "" {
			progress("waiting for " + obstacle)
		}
		return obstacle == "", err
	})
	if err != nil && errors.Is(err, ctx.Err()) {
		return fmt.Errorf("waiting for %s: %w", obstacle, err)
	}
	return err
}
