package chaos_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/chaos/probe"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
	"github.com/sundown/sundown/test/lab/operator"
)

const (
	exitKilled     = -1
	exitUnexpected = 1
	exitRefused    = 3
	exitBlocked    = 4
)

// A run is one cell, on one lane.
type run struct {
	cell
	*lane
	t       *testing.T
	outcome *outcome

	shell *operator.Shell
	venue *venue
	specs string // the folder
	spec  spec.Spec

	cloud     *cloud
	neighbour *fakerancher.Cluster
	etcd      *lab.Etcd
	disk      *lab.Disk
	sockets   map[*lab.Host]string
	// epilogue, if set, checks a part of the world that only this run's scenario has.
	epilogue func()

	watcher    watcher
	outage     outage
	strikes    atomic.Int32
	struck     atomic.Pointer[lab.Host]
	background sync.WaitGroup
}

// play runs the cell and judges it. An undisturbed run fills in its reference.
func (l *lane) play(t *testing.T, c cell, o *outcome) {
	l.lend(t)
	r := &run{cell: c, lane: l, t: t, outcome: o}
	defer func() { o.strikes = int(r.strikes.Load()) }()
	r.setUp()
	start, bystanders := r.look(), r.bystanders()
	require.Len(t, bystanders, len(r.Hosts))
	if c.fault != nil {
		require.Equal(t, c.start, start, "the lane was not put back")
	}

	r.watcher.arm(c.triggers)
	r.finish(start)

	sightings, missed := r.watcher.account()
	assert.Empty(t, missed, "the fault never struck here")
	assert.Equal(t, bystanders, r.bystanders(), "a bystander is gone")
	r.shell.AssertNoSecrets(r.Secrets())
	if r.epilogue != nil {
		r.epilogue()
	}
	if c.fault == nil {
		c.sightings, c.start, c.end = sightings, start, r.look()
	} else {
		assert.Equal(t, c.end, r.look(), "the world differs from an undisturbed run's")
	}
}

func (r *run) setUp() {
	r.t.Cleanup(r.background.Wait)
	f := cmp.Or(r.fault, &fault{})
	settings := f.timing
	r.watcher.strike = func() { r.strike(nil) }
	settings.Address = r.watcher.listen(r.t)
	encoded, err := json.Marshal(settings)
	require.NoError(r.t, err)

	r.startCloud()
	r.shell = operator.NewShell(r.t, r.t.TempDir(), probe.Variable+"="+string(encoded), r.hookHost.TakeHooks(),
		"RANCHER_TOKEN_KEY="+r.Rancher.Token, "SUNDOWN_WEBHOOK_URL="+r.cloud.url+"/webhook", "CHECKPOINT_DISABLE=1",
		"GOGC=400") // most of these processes live for a moment, and would spend much of it collecting garbage
	r.specs = filepath.Join(r.shell.Home, "specs")
	if f == diskFills {
		r.disk = r.Disk(filepath.Join(r.shell.Home, "home"))
	}
	r.neighbour = r.Rancher.AddCluster(fakerancher.Spec{Name: "neighbour"})
	r.tapRancher()
	r.describe(f.timeout)
	if f.victim != "" {
		// A host's answer is held back until the victim has started again, and been killed.
		r.spec.SSH.Timeout = spec.Duration(time.Minute)
	}
	if r.prepare != nil {
		r.prepare(r)
	}
	r.writeSpec(r.spec)
	r.openVenue(f.victim, f.downtime)
	if r.prelude != nil {
		r.prelude(r)
	}
}

// describe makes a spec with work for every step.
func (r *run) describe(timeout spec.Duration) {
	r.spec = spec.Spec{
		Name: lab.ClusterName, SSH: r.Spec.SSH,
		Rancher:   &spec.Rancher{URL: r.Rancher.URL, CAFile: r.Rancher.CAFile, Timeout: timeout},
		Terraform: new(r.provision()),
		Drain:     spec.Drain{DeleteVolumes: true, Timeout: timeout},
		Hooks:     []spec.Hook{{Name: "leave", Before: spec.BeforeDrain, On: spec.OnWorker, Run: spec.Command("curl -fsS " + r.cloud.hostsURL + "/hook/$SUNDOWN_NODE")}},
	}
	r.sockets = map[*lab.Host]string{}
	for _, h := range r.Hosts {
		r.sockets[h] = r.tapDocker(h)
		r.spec.Nodes = append(r.spec.Nodes, spec.Node{Address: h.Address, DockerSocket: r.sockets[h]})
	}
}

func (r *run) writeSpec(s spec.Spec) {
	text, err := json.Marshal(s)
	require.NoError(r.t, err)
	require.NoError(r.t, os.MkdirAll(r.specs, 0o700))
	r.shell.Write("specs/"+s.Name+".yaml", string(text))
}

func (r *run) strike(h *lab.Host) {
	r.struck.Store(h)
	r.strikes.Add(1)
	r.fault.strike(r, h)
}

// give gives the scenario's command once.
func (r *run) give(s *scenario) operator.Result {
	flags := []string{"--json", "-f", filepath.Join(r.specs, lab.ClusterName+".yaml")}
	if s.whole {
		flags = flags[:1]
	} else if r.venue.shared {
		flags = []string{"--json", "--cluster", lab.ClusterName}
	}
	return r.venue.run(slices.Concat(s.command, flags)...)
}
