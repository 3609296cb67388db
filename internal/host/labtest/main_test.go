// Package labtest tests packages host and ssh against the lab's real sshd and
// dockerd. It stands apart so that their other tests need not wait for a lab.
package labtest

import (
	"errors"
	"log"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// TestMain hides the user's own ~/.ssh here, since a test that sets a variable cannot run in parallel.
func TestMain(m *testing.M) {
	if err := tools.ProvideSSH(); err != nil {
		log.Println("the tests that need ssh will fail:", err)
	}
	if lab.EnterToTest() == nil {
		cache, err := os.UserCacheDir() // the lab's programs must not move with HOME
		if err := errors.Join(err, os.Setenv("XDG_CACHE_HOME", cache), os.Setenv("HOME", os.TempDir())); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

const sample = 100

// world is a lab and a pool.
type world struct {
	testing.TB
	*lab.Lab
	pool *ssh.Pool
}

func newWorld(t testing.TB) *world {
	w := &world{TB: t, Lab: lab.New(t)}
	w.restart()
	return w
}

// restart forgets every connection, as a new process would.
func (w *world) restart() {
	pool := ssh.NewPool(nil)
	w.Cleanup(func() { _ = pool.Close() })
	w.pool = pool
}

func (w *world) access(h *lab.Host) facts.Access {
	return facts.Access{Address: h.Address, SSH: spec.SSH{
		User: "rke", KeyFile: w.KeyFile, KnownHosts: w.KnownHosts, Timeout: spec.Duration(time.Minute),
	}}
}

// proxied reaches Docker through a proxy, which passes on the requests that intercept does not answer.
func (w *world) proxied(h *lab.Host, intercept func(http.ResponseWriter, *http.Request) (answered bool)) facts.Access {
	access := w.access(h)
	access.DockerSocket = h.ProxyDocker(func(docker http.Handler) http.Handler {
		return http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if !intercept(rw, r) {
				docker.ServeHTTP(rw, r)
			}
		})
	})
	return access
}

func (w *world) inspect(access facts.Access) facts.Host {
	w.Helper()
	scanned, err := host.Inspect(w.Context(), w.pool.Remote(), access, spec.ScopeContainers, sample)
	require.NoError(w, err)
	return scanned
}

func pin(scanned facts.Host) facts.Pin {
	return facts.Pin{ID: scanned.ID, CAs: scanned.CAs, Layout: scanned.Layout}
}

func (w *world) purge(access facts.Access, scanned facts.Host) (facts.Items, error) {
	removals, err := host.Purge(w.Context(), w.pool.Remote(), access, pin(scanned), sample, host.Progress{})
	return removals.Removed, err
}

func (w *world) verify(access facts.Access, scanned facts.Host) (facts.Items, error) {
	return host.Verify(w.Context(), w.pool.Remote(), access, pin(scanned), sample)
}

// clean takes a host through all three steps.
func (w *world) clean(access facts.Access) {
	w.Helper()
	scanned := w.inspect(access)
	_, err := w.purge(access, scanned)
	require.NoError(w, err)
	_, err = w.verify(access, scanned)
	require.NoError(w, err)
}

// explanation is a Problem that a test has checked, and so is no longer an error.
type explanation spec.Problem

func (w *world) refused(access facts.Access, code spec.Code) explanation {
	w.Helper()
	_, err := host.Inspect(w.Context(), w.pool.Remote(), access, spec.ScopeContainers, sample)
	return w.problem(err, code)
}

func (w *world) problem(err error, code spec.Code) explanation {
	w.Helper()
	var problem spec.Problem
	require.ErrorAs(w, err, &problem)
	require.Equal(w, code, problem.Code, problem.Message)
	w.Logf("%s: %s\n    %s", problem.Code, problem.Message, problem.Fix)
	return explanation(problem)
}

// names leaves out the kernel settings, which a host inherits from the machine.
func names(items facts.Items) []string {
	var all []string
	for _, item := range items.Sample {
		if item.Kind != spec.ItemSysctl {
			all = append(all, item.Name)
		}
	}
	return all
}
