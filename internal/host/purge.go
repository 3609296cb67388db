package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/remote"
)

const (
	firstPause = 20 * time.Millisecond
	maxPause   = 2 * time.Second
	// stopGrace is how long a purge that is told to stop waits to see how the removals under way end.
	stopGrace = 3 * time.Second
)

// Purge removes from the pinned host what the pin's scope covers. It returns what it removed even with an error.
func Purge(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, sample int, progress Progress) (facts.Removals, error) {
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	t := newCounter(sample, progress, ctx.Err)
	root := &rootRemover{counter: t, options: scanOptions{socket: access.DockerSocket, pin: pin}}
	var confirmErr error
	purge := func(ctx context.Context, conn remote.Conn) error {
		v, err := root.scan(ctx, conn)
		if err != nil {
			return err
		}
		defer v.docker.CloseIdle()
		t.countEarlier(v.remove)
		switch {
		case v.root():
			if err := root.purge(ctx, conn, v); !root.awaitsConfirmation {
				return err
			}
			// The change may have cut the connection off, so even after an error only a new login can tell. The old one
			// stays open meanwhile: systemd may end a user's processes with the session, and the host would then roll back.
			conn.Retire()
			confirmErr = confirmFirewall(graceful, pool, access, pin, remote.WorkTimeout(conn))
		case v.docker != nil:
			return t.purgeDocker(ctx, v.docker, v.remove)
		}
		return nil
	}
	for {
		err := pool.Reuse(graceful, access, pin.ID.HostKey, purge)
		if !root.awaitsConfirmation || confirmErr != nil {
			return t.result(), cmp.Or(confirmErr, err)
		}
		root.awaitsConfirmation = false
	}
}

// Recount checks which of an interrupted purge's unconfirmed removals took effect. It removes nothing.
func Recount(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, sample int, unsure facts.Unsure) (facts.Removals, error) {
	t := newCounter(sample, Progress{Earlier: unsure}, ctx.Err)
	err := pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		v, err := scanPinned(ctx, conn, scanOptions{socket: access.DockerSocket, pin: pin})
		if err == nil {
			v.docker.CloseIdle()
			t.countEarlier(v.remove)
		}
		return err
	})
	return t.result(), err
}

// A remover lists and removes items, through Docker or as root.
type remover interface {
	// list returns what must go, in order of rank.
	list(context.Context) ([]item, error)
	// saveIntent is told all that was found before any of it is removed.
	saveIntent(found []item) error
	// remove tries to remove items of one rank. It fails only if trying again is of no use.
	remove(ctx context.Context, batch []item) error
	// residueError explains items that would not go.
	residueError(found []item) error
}

// removeByRank removes one rank at a time, and lists after each try. So nothing is removed unless a listing
// has just shown that all that comes before it is gone. It ends when two listings in a row are empty,
// since a kubelet's last request can outlive it, or when a rank has not shrunk in maxTries.
func removeByRank(ctx context.Context, from remover, found []item, maxTries int) (err error) {
	tries, fewest := map[rank]int{}, map[rank]int{}
	for wasEmpty := false; ; {
		pause := firstPause
		if len(found) > 0 {
			batch := firstBatch(found)
			r := batch[0].rank
			if tries[r] == 0 || len(batch) < fewest[r] {
				tries[r], fewest[r] = 0, len(batch) // a slow host gets more tries while it makes progress
			}
			if tries[r] == maxTries {
				return from.residueError(found)
			}
			pause = min(firstPause<<tries[r]-firstPause, maxPause)
			tries[r]++
			if err := from.saveIntent(found); err != nil {
				return err
			}
			if err := from.remove(ctx, batch); err != nil {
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

func firstBatch(items []item) []item {
	if n := slices.IndexFunc(items, func(it item) bool { return it.rank != items[0].rank }); n >= 0 {
		return items[:n]
	}
	return items
}
