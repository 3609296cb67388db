package lab

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	patience     = 3 * time.Minute // generous, for a machine whose cores are all busy
	pollInterval = 50 * time.Millisecond
)

// errHopeless marks a failure that waiting will not mend.
var errHopeless = errors.New("gave up")

// await polls until check passes.
func await(what string, check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil {
			return nil
		}
		if errors.Is(err, errHopeless) || time.Now().After(deadline) {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		time.Sleep(pollInterval)
	}
}

// each does all the items at once.
func each[E any](items []E, do func(E) error) error {
	var group errgroup.Group
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
