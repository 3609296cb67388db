package terraform

import "github.com/sundown/sundown/internal/facts"

// saver saves the newest statuses as soon as the save before has ended. Terraform does not wait for a save, so
// one for each deletion would only fall behind it.
type saver struct {
	newest chan facts.Statuses
	done   chan struct{}
}

func startSaver(save func(facts.Statuses) error) saver {
	s := saver{newest: make(chan facts.Statuses, 1), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		for statuses := range s.newest {
			if save(statuses) != nil {
				return // a save that fails is slow; what stays queued needs evidence to be gone
			}
		}
	}()
	return s
}

// offer replaces the statuses that still wait. Only one goroutine at a time may call it.
func (s saver) offer(statuses facts.Statuses) {
	select {
	case <-s.newest:
	default:
	}
	s.newest <- statuses
}

// finish returns once the last offer was saved, or a save has failed.
func (s saver) finish() {
	close(s.newest)
	<-s.done
}
