package bench

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// measureResumes kills a purge as it asks Docker to remove, and times the same command until it asks again.
func measureResumes(t *testing.T) (resumes sample) {
	l := lab.New(t)
	h, shell := l.Host(), operator.NewShell(t, l.Dir)
	h.Bystander()
	for range *runs {
		h.Leftovers()
		var killed atomic.Bool
		var first, again atomic.Pointer[time.Time]
		socket := h.ProxyDocker(func(docker http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.Method != http.MethodDelete || strings.Contains(r.URL.Path, "probe"):
				case killed.Load():
					again.CompareAndSwap(nil, new(time.Now()))
				default:
					first.Store(new(time.Now()))
					<-r.Context().Done()
					return
				}
				docker.ServeHTTP(w, r)
			})
		})
		home := freshHome(t)
		purge := func() *operator.Process {
			return shell.Spawn(sundown(home, "purge", "--yes", "-i", l.KeyFile, "--known-hosts", l.KnownHosts, "--docker-socket", socket, "rke@"+h.Address))
		}
		victim := purge()
		victim.Until("the first removal", func() bool { return first.Load() != nil })
		victim.Kill()
		killed.Store(true)

		began := time.Now()
		require.Contains(t, purge().Wait().Exits(0).Stderr, "Resuming")
		require.Equal(t, []string{bystander}, h.Running())
		require.Equal(t, []string{bystander}, h.Containers())
		resumes = append(resumes, again.Load().Sub(began))
	}
	return resumes
}
