package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const (
	// dockerTries, with the pauses between them, gives a rank about ten seconds to settle.
	dockerTries = 11
	// slowRemoval is how long Docker may take before the operator is told what the purge waits for.
	slowRemoval = 10 * time.Second
)

const fixComesBack = "stop whatever starts them (`rke up`, a timer, configuration management), then run the command again"

// maxEnding bounds memory: each container that is being stopped or removed holds an SSH channel and four goroutines.
// Only many hosts that are still full of pods reach it.
const maxEnding = 600

// ending is shared by all of the process's purges.
var ending = semaphore.NewWeighted(maxEnding)

var errNotTried = errors.New("the purge is stopping")

// containerAPI is the part of a host's Docker that a purge needs.
type containerAPI interface {
	Containers(context.Context) ([]docker.Container, error)
	Stop(ctx context.Context, id string, grace time.Duration)
	// Remove returns a spec.Problem if trying again is of no use.
	Remove(ctx context.Context, id string) error
}

// dockerRemover removes Docker's containers.
type dockerRemover struct {
	*counter
	api containerAPI
	// lastErr is why the last try failed, if it did.
	lastErr error
	// timeouts counts, by a container's id, the removals that timed out.
	timeouts map[string]int
}

func (t *counter) purgeDocker(ctx context.Context, api containerAPI, found []item) error {
	t.countGone(t.unsure, found)
	return removeByRank(ctx, &dockerRemover{counter: t, api: api, timeouts: map[string]int{}}, found, dockerTries)
}

func (s *dockerRemover) list(ctx context.Context) ([]item, error) {
	all, err := s.api.Containers(ctx)
	if err = cmp.Or(err, refuseRancherServer(rancherContainer(all))); err != nil {
		return nil, err
	}
	found := containersToRemove(all)
	s.countGone(s.unsure, found)
	return found, nil
}

// remove gives up on a container whose removal went unanswered twice. A Docker that is only slow says
// the second time that the removal is under way; one that is stuck would make each try wait out its timeout.
func (s *dockerRemover) remove(ctx context.Context, batch []item) error {
	if stuck := lists.Filter(batch, func(it item) bool { return s.timeouts[it.id] == 2 }); len(stuck) > 0 {
		s.lastErr = docker.ErrTimeout
		return s.residueError(stuck)
	}
	weight := int64(min(len(batch), maxEnding))
	if err := ending.Acquire(ctx, weight); err != nil {
		return err
	}
	defer ending.Release(weight)
	if err := s.stopped(); err != nil {
		return err
	}
	s.terminate(ctx, lists.Filter(batch, func(it item) bool { return it.wantsSIGTERM }))
	outcomes := s.removeAll(ctx, batch)
	var obstacles []error
	var gone []item
	for _, it := range batch {
		switch err := outcomes[it.id]; {
		case err == nil:
			gone = append(gone, it)
		case errors.Is(err, errNotTried):
		case errors.Is(err, docker.ErrNotFound):
			delete(s.intended, it.id)
		case errors.As(err, new(spec.Problem)):
			obstacles = append(obstacles, err)
		default:
			if s.unsure[it.id] = it; errors.Is(err, docker.ErrTimeout) {
				s.timeouts[it.id]++
			}
			obstacles = append(obstacles, err)
		}
	}
	s.record(gone)
	s.lastErr = cmp.Or(obstacles...)
	if problem, final := errors.AsType[spec.Problem](errors.Join(obstacles...)); final {
		return problem
	}
	return nil
}

// terminate lets pods' containers tidy up, all at once so that they share the grace period, and while their sandboxes still stand.
func (s *dockerRemover) terminate(ctx context.Context, items []item) {
	var group sync.WaitGroup
	for _, it := range items {
		group.Go(func() { s.api.Stop(ctx, it.id, cri.Grace) })
	}
	group.Wait()
}

// removeAll returns each item's outcome, by its id.
func (s *dockerRemover) removeAll(ctx context.Context, items []item) map[string]error {
	type outcome struct {
		id  string
		err error
	}
	ended, slots := make(chan outcome), make(chan struct{}, docker.ParallelRemovals)
	for _, it := range items {
		go func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			err := errNotTried
			if s.stopped() == nil {
				err = s.api.Remove(ctx, it.id)
			}
			ended <- outcome{it.id, err}
		}()
	}
	outcomes := map[string]error{}
	for len(outcomes) < len(items) {
		select {
		case o := <-ended:
			outcomes[o.id] = o.err
		case <-time.After(slowRemoval):
			s.report("waiting for Docker to remove " + names(lists.Filter(items, func(it item) bool {
				_, done := outcomes[it.id]
				return !done
			})))
		}
	}
	return outcomes
}

func (s *dockerRemover) residueError(found []item) error {
	if s.lastErr == nil {
		return spec.Problem{Code: spec.CodeResidue, Message: "containers keep coming back: " + names(found), Fix: fixComesBack}
	}
	return spec.Problem{
		Code:    spec.CodeResidue,
		Message: fmt.Sprintf("containers are left (%s), because a removal failed: %v", names(found), s.lastErr),
		Fix:     "if it stays so, run `sudo systemctl restart docker` on the host, or reboot it; then run the command again",
	}
}
