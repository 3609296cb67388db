package chaos_test

import (
	"cmp"
	"encoding/json"
	"net"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/chaos/probe"
)

// A watcher hears from the probe which activities are under way, and tells when a trigger is reached.
type watcher struct {
	// strike is called at a trigger before or after an activity, which waits for it.
	strike func()
	// turn is held by the one activity under way in an undisturbed run, so that every request has a known sender.
	turn sync.Mutex

	mu        sync.Mutex
	recording bool
	sightings []sighting
	triggers  []trigger // those not reached yet
	underWay  map[*probe.Attempt]point
	succeeded map[series]map[string]bool // by call
	dead      map[int]bool
}

// A series is the calls of one activity for one node.
type series struct{ workflow, activity, node string }

var nodeName, nodeAddress = regexp.MustCompile(`node\d`), regexp.MustCompile(`198\.18\.\d+\.\d+`)

// seriesOf falls back on the address, which is all that a node has before preflight.
func seriesOf(a *probe.Attempt) series {
	return series{a.Workflow, a.Activity, cmp.Or(string(nodeName.Find(a.Input)), string(nodeAddress.Find(a.Input)))}
}

// listen returns the address for the probe.
func (w *watcher) listen(t *testing.T) string {
	w.underWay, w.succeeded, w.dead = map[*probe.Attempt]point{}, map[series]map[string]bool{}, map[int]bool{}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var attending sync.WaitGroup
	attending.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			attending.Go(func() { w.attend(conn) })
		}
	})
	t.Cleanup(func() { listener.Close(); attending.Wait() })
	return listener.Addr().String()
}

// arm forgets the calls so far. Without triggers it records instead.
func (w *watcher) arm(triggers []trigger) {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.succeeded)
	w.triggers, w.recording = slices.Clone(triggers), len(triggers) == 0
}

// attend follows one attempt.
func (w *watcher) attend(conn net.Conn) {
	defer conn.Close()
	reports, attempt := json.NewDecoder(conn), new(probe.Attempt)
	if reports.Decode(attempt) != nil {
		return
	}
	if w.isRecording() {
		w.turn.Lock()
		defer w.turn.Unlock()
	}
	at := w.begin(attempt)
	defer w.end(attempt)
	pass := func(when moment) {
		if w.reached(attempt, at, when) {
			w.strike()
		}
		_, _ = conn.Write([]byte{0}) // it may have been killed
	}
	pass(before)
	var last probe.Attempt
	if reports.Decode(&last) == nil {
		w.end(attempt)
		w.conclude(&last)
		pass(after)
	}
}

func (w *watcher) isRecording() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.recording
}

func (w *watcher) begin(a *probe.Attempt) point {
	w.mu.Lock()
	defer w.mu.Unlock()
	earlier := w.succeeded[seriesOf(a)]
	delete(earlier, a.Call) // Temporal never heard of that success
	at := point{a.Workflow, a.Activity, len(earlier) + 1}
	w.underWay[a] = at
	if w.recording && !slices.ContainsFunc(w.sightings, func(s sighting) bool { return s.point == at }) {
		w.sightings = append(w.sightings, sighting{point: at})
	}
	return at
}

func (w *watcher) end(a *probe.Attempt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.underWay, a)
}

func (w *watcher) conclude(a *probe.Attempt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := seriesOf(a); !a.Failed {
		if w.succeeded[s] == nil {
			w.succeeded[s] = map[string]bool{}
		}
		w.succeeded[s][a.Call] = true
	}
}

// bury ignores whatever a killed process had sent before its end.
func (w *watcher) bury(pid int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dead[pid] = true
}

func (w *watcher) reached(a *probe.Attempt, at point, when moment) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.dead[a.PID] && w.take(func(t trigger) bool { return t.moment == when && at.reaches(t.point) })
}

// sees reports whether the request is a trigger of an activity that is under way.
func (w *watcher) sees(r request) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for a, at := range w.underWay {
		if w.recording {
			if i := slices.IndexFunc(w.sightings, func(s sighting) bool { return s.point == at }); i >= 0 {
				w.sightings[i].requests = append(w.sightings[i].requests, r)
			}
		} else if !w.dead[a.PID] && w.take(func(t trigger) bool { return t.moment == during && t.request == r && at.reaches(t.point) }) {
			return true
		}
	}
	return false
}

func (w *watcher) take(matches func(trigger) bool) bool {
	i := slices.IndexFunc(w.triggers, matches)
	if i >= 0 {
		w.triggers = slices.Delete(w.triggers, i, i+1)
	}
	return i >= 0
}

// account returns what was recorded, and the triggers that were never reached.
func (w *watcher) account() ([]sighting, []trigger) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.sightings), slices.Clone(w.triggers)
}
