package node

import (
	"context"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/poll"
)

const (
	firstPause = 20 * time.Millisecond
	maxPause   = 2 * time.Second
)

// A source finds and removes items.
type source interface {
	// list returns what must go, in order of rank.
	list(context.Context) ([]item, error)
	// remove tries to remove items of one rank. It fails only if trying again is of no use.
	remove(ctx context.Context, stage []item) error
	// leftOver explains items that would not go.
	leftOver(found []item) error
}

// empty removes one rank at a time, and lists after each try. So nothing is removed unless a listing
// has just shown that all that comes before it is gone. It ends when two listings in a row are empty,
// since a kubelet's last request can outlive it, or when a rank has not shrunk in maxTries.
func empty(ctx context.Context, from source, found []item, maxTries int) (err error) {
	tries, fewest := map[rank]int{}, map[rank]int{}
	for wasEmpty := false; ; {
		pause := firstPause
		if len(found) > 0 {
			stage := firstStage(found)
			r := stage[0].rank
			if tries[r] == 0 || len(stage) < fewest[r] {
				tries[r], fewest[r] = 0, len(stage) // a slow host that is getting on is not given up
			}
			if tries[r] == maxTries {
				return from.leftOver(found)
			}
			pause = min(firstPause<<tries[r]-firstPause, maxPause)
			tries[r]++
			if err := from.remove(ctx, stage); err != nil {
				return err
			}
		} else if wasEmpty {
			return nil
		}
		wasEmpty = len(found) == 0
		if err := poll.Sleep(ctx, pause); err != nil {
			return err
		}
		if found, err = from.list(ctx); err != nil {
			return err
		}
	}
}

func firstStage(items []item) []item {
	if n := slices.IndexFunc(items, func(it item) bool { return it.rank != items[0].rank }); n >= 0 {
		return items[:n]
	}
	return items
}

// Progress is told all that a purge has removed so far, and what holds it up, if anything does.
type Progress func(removed plan.Items, waiting string)

// A tally is what one call of Purge has removed. It outlives a lost connection.
type tally struct {
	sample   int
	progress Progress
	removed  []item
	// unsure are Docker's containers whose removal failed or was cut off, and may yet take effect.
	unsure map[string]item
	// listed is what the last scan found outside Docker.
	listed map[string]item
}

func newTally(sample int, progress Progress) *tally {
	return &tally{sample: sample, progress: progress, unsure: map[string]item{}}
}

// settle counts as removed those of the pending items that a listing no longer shows.
func (t *tally) settle(pending map[string]item, found []item) {
	shown := byID(found)
	var gone []item
	for id, it := range pending {
		if _, ok := shown[id]; !ok {
			gone = append(gone, it)
		}
	}
	t.record(gone)
}

func (t *tally) record(gone []item) {
	for _, it := range gone {
		delete(t.unsure, it.id)
	}
	if t.removed = append(t.removed, gone...); len(gone) > 0 {
		t.tell("")
	}
}

func (t *tally) tell(waiting string) {
	if t.progress != nil {
		t.progress(summarise(t.removed, t.sample), waiting)
	}
}

func byID(items []item) map[string]item {
	index := make(map[string]item, len(items))
	for _, it := range items {
		index[it.id] = it
	}
	return index
}
