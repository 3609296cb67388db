package chaos_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sundown/sundown/test/lab"
)

// tap stands in front of a system. At a trigger it holds the answer back while the fault strikes.
// The host is nil unless the system is a host's Docker.
func (r *run) tap(h *lab.Host, classify func(*http.Request) request, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		seen := classify(req)
		r.checkOrder(seen, h)
		switch {
		case !r.watcher.sees(seen):
			if !r.outage.answers(seen.system, w) {
				next.ServeHTTP(w, req)
			}
		case r.fault.refuses:
			r.strike(h)
			r.outage.answers(seen.system, w)
		default:
			held := httptest.NewRecorder()
			next.ServeHTTP(held, req)
			r.strike(h)
			r.abortIfDockerStopped(h)
			if !r.outage.answers(seen.system, w) {
				maps.Copy(w.Header(), held.Header())
				w.WriteHeader(held.Code)
				_, _ = held.Body.WriteTo(w) // the sender may be dead
			}
		}
	})
}

// tapDocker returns the socket for the spec.
func (r *run) tapDocker(h *lab.Host) string {
	var removingMember atomic.Bool
	classify := func(req *http.Request) request {
		last := path.Base(req.URL.Path)
		if last == "exec" {
			removingMember.Store(strings.Contains(peek(req), `"remove"`))
		}
		return request{docker, lab.RemovesContainer(req) || last == "start" && removingMember.Swap(false)}
	}
	return h.ProxyDocker(func(next http.Handler) http.Handler {
		return r.tap(h, classify, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			r.abortIfDockerStopped(h)
			next.ServeHTTP(w, req)
		}))
	})
}

// abortIfDockerStopped closes the connection as a dockerd that stops does, where the proxy would send 502 or the answer that it holds.
func (r *run) abortIfDockerStopped(h *lab.Host) {
	if _, stopped := r.stopped.Load(h); stopped {
		panic(http.ErrAbortHandler)
	}
}

// tapRancher sees Kubernetes too, which is always reached through Rancher's proxy.
func (r *run) tapRancher() {
	startControllers := sync.OnceFunc(func() { r.background.Go(r.keepPlayingCloudControllers) })
	classify := func(req *http.Request) request {
		if !strings.HasPrefix(req.URL.Path, "/k8s/clusters/c-") {
			return request{rancher, req.Method == http.MethodDelete}
		}
		if req.Method == http.MethodDelete {
			startControllers()
		}
		harmless := req.Method == http.MethodGet || strings.HasSuffix(req.URL.Path, "reviews") || strings.Contains(req.URL.RawQuery+peek(req), "dryRun")
		return request{kubernetes, !harmless}
	}
	r.Rancher.Intercept(func(next http.Handler) http.Handler { return r.tap(nil, classify, next) })
}

func (r *run) keepPlayingCloudControllers() {
	for r.t.Context().Err() == nil {
		r.playCloudControllers()
		time.Sleep(300 * time.Millisecond)
	}
}

// peek reads the request's body, and puts it back.
func peek(req *http.Request) string {
	body, _ := io.ReadAll(req.Body) // one that was cut short fails again, upstream
	req.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// An outage answers a system's requests with an error.
type outage struct {
	mu     sync.Mutex
	system system
	status int
	left   int
}

func (o *outage) set(s system, status, answers int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.system, o.status, o.left = s, status, answers
}

// answers reports whether it has answered in the system's place, as a load balancer or a throttle does: in plain text.
func (o *outage) answers(s system, w http.ResponseWriter) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if s != o.system || o.left == 0 {
		return false
	}
	o.left--
	http.Error(w, http.StatusText(o.status), o.status)
	return true
}
