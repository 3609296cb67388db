package e2e_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
)

// gate holds up whoever passes it, until it is opened.
type gate struct {
	arrivals atomic.Int32
	opened   chan struct{}
	open     func()
}

func newGate(t testing.TB) *gate {
	g := &gate{opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	t.Cleanup(g.open)
	return g
}

func (g *gate) pass() {
	g.arrivals.Add(1)
	<-g.opened
}

func (g *gate) reached() bool { return g.arrivals.Load() > 0 }

// holding is middleware that sends the chosen requests through the gate, and
// drops those whose sender has died meanwhile.
func (g *gate) holding(chosen func(*http.Request) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if chosen(r) {
				g.pass()
			}
			if r.Context().Err() == nil {
				next.ServeHTTP(w, r)
			}
		})
	}
}

// afterTheFirst chooses the removals of containers but the first, so that a purge is held up part-way.
func afterTheFirst() func(*http.Request) bool {
	var removals atomic.Int32
	return func(r *http.Request) bool { return lab.RemovesContainer(r) && removals.Add(1) > 1 }
}

// denial has Docker refuse requests, until it is lifted.
type denial struct{ lifted atomic.Bool }

func (d *denial) lift() { d.lifted.Store(true) }

func (d *denial) of(chosen func(*http.Request) bool) func(http.Handler) http.Handler {
	return func(docker http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if chosen(r) && !d.lifted.Load() {
				http.Error(w, "authorization denied by plugin", http.StatusForbidden)
				return
			}
			docker.ServeHTTP(w, r)
		})
	}
}

func denyRemovals(w *world, node int) *denial {
	var denied denial
	socket := w.Hosts[node].ProxyDocker(denied.of(lab.RemovesContainer))
	w.EditSpec(func(s *spec.Spec) { s.Nodes[node].DockerSocket = socket })
	return &denied
}
