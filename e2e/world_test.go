package e2e_test

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/fakerancher"
)

// world is a lab cluster, with a bystander container on its last host, and a shell in its spec's folder.
type world struct {
	*lab.Cluster
	*shell
}

func newWorld(t *testing.T, nodes int, options lab.ClusterOptions) *world {
	t.Helper()
	t.Parallel()
	c := lab.New(t).Cluster(nodes, options)
	c.Hosts[nodes-1].Bystander()
	w := &world{c, newShell(t, c.Dir, c.Env...)}
	t.Cleanup(func() { w.assertNoSecrets(c.Secrets()) })
	return w
}

// state is all that a teardown changes.
type state struct {
	Cordoned   []string
	Rancher    fakerancher.State
	Containers map[string][]string
	Resources  map[string]string
}

// look leaves out the hosts that are off.
func (w *world) look() state {
	s := state{Cordoned: w.Kubernetes.Cordoned(), Containers: map[string][]string{}}
	for _, h := range w.Hosts {
		if h.Up() {
			s.Containers[h.Name] = h.Containers()
		}
	}
	if w.Rancher != nil {
		s.Rancher = w.Rancher.Cluster.State()
	}
	if w.Machines != nil {
		s.Resources = w.Machines.State()
	}
	return s
}

// assertPurged checks that only the bystander is left on the hosts, or on all if none is given.
func (w *world) assertPurged(hosts ...*lab.Host) {
	w.t.Helper()
	if len(hosts) == 0 {
		hosts = w.Hosts
	}
	for _, h := range hosts {
		if h == w.Hosts[len(w.Hosts)-1] {
			assert.Equal(w.t, []string{"etcd"}, h.Containers(), h.Name)
			assert.Equal(w.t, []string{lab.BystanderVolume}, h.Volumes(), h.Name)
		} else {
			assert.Empty(w.t, h.Containers(), h.Name)
		}
	}
}

// assertGone checks that the whole teardown happened, and that what it was not to touch is still there.
func (w *world) assertGone() {
	w.t.Helper()
	if w.Rancher != nil {
		assert.False(w.t, w.Rancher.Cluster.Exists(), "the cluster is still in Rancher")
		assert.True(w.t, w.Rancher.Local().Exists())
	}
	if w.Machines == nil {
		w.assertPurged()
		return
	}
	assert.Equal(w.t, []string{"terraform_data.bystander", "terraform_data.cluster"}, w.Machines.Addresses())
	for _, h := range w.Hosts {
		assert.False(w.t, h.Up(), "%s is still on", h.Name)
	}
}

// assertNoSecrets searches all that was printed, and every file that Sundown stored.
func (s *shell) assertNoSecrets(secrets []string) {
	s.t.Helper()
	search := func(where string, data []byte) {
		for _, secret := range secrets {
			assert.False(s.t, bytes.Contains(data, []byte(secret)), "%s holds the secret %.8s…", where, secret)
		}
	}
	for _, p := range s.started {
		search("the output of "+p.cmd.String(), []byte(p.stdout.String()+p.stderr.String()))
	}
	err := filepath.WalkDir(filepath.Join(s.dir, "home"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		search(path, data)
		return err
	})
	if !os.IsNotExist(err) {
		require.NoError(s.t, err)
	}
}

// gate holds up whoever passes it, until it is opened.
type gate struct {
	arrivals atomic.Int32
	opened   chan struct{}
	open     func()
}

func newGate(t *testing.T) *gate {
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

// removesContainer chooses real removals, which name a container by its id, and not preflight's trial of one.
func removesContainer(r *http.Request) bool {
	const idLength = 64
	return r.Method == http.MethodDelete && len(filepath.Base(r.URL.Path)) == idLength
}
