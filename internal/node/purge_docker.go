package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const (
	parallelRemovals = 32
	// dockerTries, with the pauses between them, gives a rank about ten seconds to settle.
	dockerTries = 11
	// slowRemoval is how long Docker may take before the operator is told what the purge waits for.
	slowRemoval = 10 * time.Second
)

const stopRestarter = "stop whatever starts them (`rke up`, a timer, configuration management), then run the command again"

var (
	errVanished   = errors.New("already gone")
	errNotTried   = errors.New("the purge is stopping")
	errUnanswered = errors.New("dockerd did not answer in time")
)

// engine is the part of a host's Docker that a purge needs.
type engine interface {
	// doomed returns the cluster's containers, in order of rank.
	doomed(context.Context) ([]item, error)
	// remove returns a spec.Problem if trying again is of no use.
	remove(context.Context, item) error
}

// dockerSource is the source of Docker's containers.
type dockerSource struct {
	*tally
	engine engine
	// obstacle is why the last try failed, if it did.
	obstacle error
	// unanswered counts, by a container's id, the removals that timed out.
	unanswered map[string]int
}

func (t *tally) purgeDocker(ctx context.Context, e engine, found []item) error {
	t.settle(t.unsure, found)
	return empty(ctx, &dockerSource{tally: t, engine: e, unanswered: map[string]int{}}, found, dockerTries)
}

func (s *dockerSource) list(ctx context.Context) ([]item, error) {
	found, err := s.engine.doomed(ctx)
	if err == nil {
		s.settle(s.unsure, found)
	}
	return found, err
}

// remove gives up on a container whose removal went unanswered twice. A Docker that is only slow says
// the second time that the removal is under way; one that is stuck would make each try wait out its timeout.
func (s *dockerSource) remove(ctx context.Context, stage []item) error {
	if stuck := lists.Filter(stage, func(it item) bool { return s.unanswered[it.id] == 2 }); len(stuck) > 0 {
		s.obstacle = errUnanswered
		return s.leftOver(stuck)
	}
	outcomes := s.removeAll(ctx, stage)
	var obstacles []error
	var gone []item
	for _, it := range stage {
		switch err := outcomes[it.id]; {
		case err == nil:
			gone = append(gone, it)
		case errors.Is(err, errNotTried):
		case errors.Is(err, errVanished):
			delete(s.ahead, it.id)
		case errors.As(err, new(spec.Problem)):
			obstacles = append(obstacles, err)
		default:
			if s.unsure[it.id] = it; errors.Is(err, errUnanswered) {
				s.unanswered[it.id]++
			}
			obstacles = append(obstacles, err)
		}
	}
	s.record(gone)
	s.obstacle = cmp.Or(obstacles...)
	if problem, final := errors.AsType[spec.Problem](errors.Join(obstacles...)); final {
		return problem
	}
	return nil
}

// removeAll returns each item's outcome, by its id.
func (s *dockerSource) removeAll(ctx context.Context, items []item) map[string]error {
	type outcome struct {
		id  string
		err error
	}
	ended, slots := make(chan outcome), make(chan struct{}, parallelRemovals)
	for _, it := range items {
		go func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			err := errNotTried
			if s.stopped() == nil {
				err = s.engine.remove(ctx, it)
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
			s.tell("waiting for Docker to remove " + names(lists.Filter(items, func(it item) bool {
				_, done := outcomes[it.id]
				return !done
			})))
		}
	}
	return outcomes
}

func (s *dockerSource) leftOver(found []item) error {
	if s.obstacle == nil {
		return spec.Problem{Code: spec.CodeResidue, Message: "containers keep coming back: " + names(found), Fix: stopRestarter}
	}
	return spec.Problem{
		Code:    spec.CodeResidue,
		Message: fmt.Sprintf("containers are left (%s), because a removal failed: %v", names(found), s.obstacle),
		Fix:     "if it stays so, run `sudo systemctl restart docker` on the host, or reboot it; then run the command again",
	}
}
