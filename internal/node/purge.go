package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

const (
	parallelRemovals = 32
	// maxRounds, with the pauses between them, gives a host about ten seconds to settle.
	maxRounds  = 12
	firstPause = 20 * time.Millisecond
	maxPause   = 2 * time.Second
)

const stopRestarter = "stop whatever starts them (`rke up`, a timer, configuration management), then run the command again"

// source finds and removes one kind of item.
type source interface {
	// list returns what must go, in order of rank.
	list(context.Context) ([]item, error)
	// remove returns a spec.Problem if trying again is of no use.
	remove(context.Context, item) error
}

// errVanished is a source's answer for an item that was gone already.
var errVanished = errors.New("already gone")

// purge is one call of Purge. It outlives a lost connection.
type purge struct {
	sample   int
	progress func(plan.Items)
	removed  []item
	// unsure are items whose removal failed or was cut off, and may yet take effect.
	unsure map[string]item
	// listed is what the last scan found outside Docker.
	listed map[string]item
}

func newPurge(sample int, progress func(plan.Items)) *purge {
	return &purge{sample: sample, progress: progress, unsure: map[string]item{}}
}

// run removes what was found, and lists again until two listings in a row are
// empty: a kubelet's last request can make a container after the kubelet is gone.
func (p *purge) run(ctx context.Context, from source, found []item) error {
	var obstacle error
	var pause time.Duration
	for round, empty := 0, 0; ; {
		p.settle(found)
		switch {
		case len(found) == 0:
			if empty++; empty == 2 {
				return nil
			}
			pause = min(pause, firstPause)
		case round == maxRounds:
			return residue(found, obstacle)
		default:
			round, empty = round+1, 0
			obstacle = p.removeInOrder(ctx, from, found)
			if _, final := errors.AsType[spec.Problem](obstacle); final {
				return obstacle
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		if round > 0 {
			pause = min(firstPause<<(round-1), maxPause)
		}
		var err error
		if found, err = from.list(ctx); err != nil {
			return err
		}
	}
}

// removeInOrder stops at the first rank that it cannot empty.
func (p *purge) removeInOrder(ctx context.Context, from source, items []item) error {
	for len(items) > 0 {
		stage := firstStage(items)
		if err := p.removeAll(ctx, from, stage); err != nil {
			return err
		}
		items = items[len(stage):]
	}
	return nil
}

func (p *purge) removeAll(ctx context.Context, from source, items []item) error {
	outcomes := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallelRemovals)
	for i, it := range items {
		group.Go(func() error {
			outcomes[i] = from.remove(ctx, it)
			return nil
		})
	}
	_ = group.Wait() // the outcomes hold the errors

	var obstacles []error
	var gone []item
	for i, it := range items {
		switch err := outcomes[i]; {
		case err == nil:
			gone = append(gone, it)
		case !errors.Is(err, errVanished):
			p.unsure[it.id] = it
			obstacles = append(obstacles, err)
		}
	}
	p.record(gone)
	if len(obstacles) == 0 {
		return nil
	}
	if problem, final := errors.AsType[spec.Problem](errors.Join(obstacles...)); final {
		return problem
	}
	return obstacles[0]
}

// settle counts as removed the unsure items that a listing no longer shows.
func (p *purge) settle(found []item) {
	var gone []item
	for id, it := range p.unsure {
		if !slices.ContainsFunc(found, func(other item) bool { return other.id == id }) {
			gone = append(gone, it)
		}
	}
	p.record(gone)
}

func (p *purge) record(gone []item) {
	for _, it := range gone {
		delete(p.unsure, it.id)
	}
	p.removed = append(p.removed, gone...)
	if len(gone) > 0 && p.progress != nil {
		p.progress(summarise(p.removed, p.sample))
	}
}

func residue(left []item, obstacle error) error {
	if obstacle == nil {
		return spec.Problem{Code: spec.CodeResidue, Message: "containers keep coming back: " + names(left), Fix: stopRestarter}
	}
	return spec.Problem{
		Code:    spec.CodeResidue,
		Message: fmt.Sprintf("containers are left (%s), because a removal failed: %v", names(left), obstacle),
		Fix:     "if it stays so, run `sudo systemctl restart docker` on the host, or reboot it; then run the command again",
	}
}
