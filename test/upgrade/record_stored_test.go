package upgrade_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// storedSpec has a hook that fails until its file is there, and counts its runs in it.
const storedSpec = `name: staging
ssh: {user: rke, keyFile: id_ed25519, knownHosts: known_hosts}
nodes:
  - {address: %s, name: worker-1, dockerSocket: %s}
hooks:
  - {name: leave, before: purge, run: "test -e /tmp/hook-runs && echo >>/tmp/hook-runs"}
`

// newRun is a site whose teardown is about to begin.
func (r *recorder) newRun(t *testing.T, name string) (*site, *lab.Host) {
	s := newSite(t, r.release, name)
	s.Write("sundown.yaml", fmt.Sprintf(storedSpec, s.address(), dockerSocket))
	return s, s.host(r.read(t, caFile))
}

// storeRun stores the site as it is, and only then asks for the status, since looking would tidy the database.
func (r *recorder) storeRun(t *testing.T, s *site) {
	name := r.store(t, s, "sundown.yaml", "home/clusters/staging")
	r.write(t, shownBy(name), []byte(s.Run("status", "--json").Exits(0).Stdout))
}

// store leaves out the server's certificates, which it makes anew, its log, and the path of the program that held it.
func (r *recorder) store(t *testing.T, s *site, paths ...string) (name string) {
	name = filepath.Base(s.Home)
	s.tar(append([]string{"-cf", "stored.tar", "--exclude=*.pem", "--exclude=*.log", "--exclude=holder.json"}, paths...)...)
	r.write(t, archiveOf(name), release(s.Home).read(t, "stored.tar"))
	r.forbid(s.lab)
	return name
}

func (r *recorder) finished(t *testing.T) {
	s, host := r.newRun(t, "finished")
	host.Run("install -m 666 /dev/null /tmp/hook-runs")
	asked := askedToApprove(s.Shell)

	// The server deletes a run 90 days after its end, and this one must last. Under
	// the name of serve's folder, `sundown env` finds the way to the command's server.
	other := operator.NewShell(t, t.TempDir())
	require.NoError(t, os.Mkdir(filepath.Join(other.Home, "home"), 0o700))
	require.NoError(t, os.Symlink(filepath.Join(s.Home, "home/clusters/staging"), filepath.Join(other.Home, "home/server")))
	other.Vars = append(other.Vars, other.Connection()...)
	other.Temporal("operator", "namespace", "update", "--retention", storedRetention.String()).Exits(0)
	asked.Kill() // the next server reads the namespace afresh

	s.Run("destroy", "--yes").Exits(0)
	r.storeRun(t, s)
}

func (r *recorder) waiting(t *testing.T) {
	s, _ := r.newRun(t, "waiting")
	asked := askedToApprove(s.Shell)
	asked.Signal(syscall.SIGINT)
	asked.Wait().Exits(130)
	r.storeRun(t, s)
}

func (r *recorder) blocked(t *testing.T) {
	s, _ := r.newRun(t, "blocked")
	s.Run("destroy", "--yes").Exits(4)
	r.storeRun(t, s)
}

// purging is killed with an activity in flight, and its last writes still in SQLite's log.
func (r *recorder) purging(t *testing.T) {
	s, host := r.newRun(t, "purging")
	socket, held := holdRemovals(t, host)
	host.Run(fmt.Sprintf("install -m 666 /dev/null /tmp/hook-runs; ln -sf %s %s", socket, dockerSocket))
	destroy := s.Start("destroy", "--yes")
	destroy.Until("the purge", held)
	destroy.Kill()
	r.storeRun(t, s)
}

// holdRemovals returns a Docker socket on which no container's removal is ever answered.
func holdRemovals(t *testing.T, host *lab.Host) (socket string, held func() bool) {
	var reached atomic.Bool
	return host.ProxyDocker(func(docker http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if lab.RemovesContainer(request) {
				reached.Store(true)
				<-t.Context().Done()
				return
			}
			docker.ServeHTTP(w, request)
		})
	}), reached.Load
}

func (r *recorder) serve(t *testing.T) {
	s := newSite(t, r.release, "serve")
	server := s.serve()
	s.Run("schedule", "create", "--sweep", "--max", "3", "--every", "0 3 1 1 * Europe/Berlin", "--yes").Exits(0)
	r.write(t, shownBy("serve"), s.schedules())
	server.Signal(syscall.SIGTERM)
	server.Wait().Exits(0)
	r.store(t, s, "home/server")
}
