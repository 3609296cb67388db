package chaos_test

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/chaos/probe"
	"github.com/sundown/sundown/test/lab"
)

// A fault is something that goes wrong, and what Sundown may say of it.
type fault struct {
	name    string
	moments []moment
	// victim is set for a kill, and system for a fault that strikes at a request to that system.
	victim victim
	system system
	// downtime is how long the victim stays away.
	downtime time.Duration
	// refuses is set if the request at the trigger does not get through.
	refuses bool
	// strike is given the host of that request, if it has one.
	strike func(*run, *lab.Host)
	// lift is nil for a fault that passes by itself, which may refuse a run but must not block one.
	lift func(*run)
	// explains reports whether a problem is true of this fault.
	explains func(*run, spec.Problem) bool
	timing   probe.Settings
	// timeout, if set, is the spec's for the waits that go on through this fault.
	timeout spec.Duration

	// share is how many of its single strikes the full form takes; the short form takes one if short is set.
	share int
	short bool
}

var faults = []*fault{
	kill(theCommand, 120).inShortForm(), kill(theWorker, 48).inShortForm(), kill(theServer, 40).inShortForm(), serverStaysDown,
	sshDrops.inShortForm(), sshStops, dockerRestarts.inShortForm(), dockerStops,
	hiccup(rancher, http.StatusServiceUnavailable), hiccup(rancher, http.StatusTooManyRequests).inShortForm(), lostAnswer(rancher),
	lastingOutage(rancher, http.StatusInternalServerError), lastingOutage(rancher, http.StatusTooManyRequests),
	hiccup(kubernetes, http.StatusServiceUnavailable), hiccup(kubernetes, http.StatusTooManyRequests), lostAnswer(kubernetes),
	lastingOutage(kubernetes, http.StatusInternalServerError).inShortForm(), lastingOutage(kubernetes, http.StatusTooManyRequests),
	diskFills.inShortForm(),
}

func (f *fault) inShortForm() *fault {
	f.short = true
	return f
}

// suits leaves the scenarios that have a base to the kills, and spares the lab's etcd a restart, which it would not survive.
func (f *fault) suits(s *scenario) bool {
	switch {
	case f.victim != "":
		return f.downtime == 0 || s == bareMetal
	case f == diskFills:
		return s.base == nil && s != preflight // which has no database
	}
	return s.base == nil && (s != removeNode || f != dockerRestarts && f != dockerStops)
}

var (
	everyMoment = []moment{before, during, after}
	onlyDuring  = []moment{during}
	// impatient uses up an activity's attempts in three seconds, and not thirty.
	impatient = probe.Settings{FirstRetry: 50 * time.Millisecond}
)

func kill(v victim, share int) *fault {
	f := &fault{
		name: "kill-" + string(v), moments: everyMoment, victim: v, share: share,
		strike:   func(r *run, _ *lab.Host) { r.venue.kill(r.t.Context(), r.watcher.bury) },
		explains: func(*run, spec.Problem) bool { return false },
	}
	if v == theWorker {
		f.timing.HeartbeatTimeout = 6 * time.Second
	}
	return f
}

// serverStaysDown outlasts every retry of Temporal's own client, and the heartbeat timeout.
var serverStaysDown = func() *fault {
	f := kill(theServer, 4)
	f.name, f.moments, f.downtime = "server-stays-down", onlyDuring, 75*time.Second
	return f
}()

// onStruckHost accepts a problem of that host with one of the codes.
func onStruckHost(codes ...spec.Code) func(*run, spec.Problem) bool {
	return func(r *run, p spec.Problem) bool {
		h := r.struck.Load()
		return (p.Node == h.Name || p.Node == h.Address || strings.Contains(p.Message, h.Name)) && slices.Contains(codes, p.Code)
	}
}

var sshDrops = &fault{
	name: "ssh-drops", moments: onlyDuring, system: docker, share: 14,
	strike:   func(_ *run, h *lab.Host) { h.DropSSH() },
	explains: onStruckHost(spec.CodeSSHConnection),
}

var sshStops = &fault{
	name: "ssh-stops", moments: onlyDuring, system: docker, share: 10, timing: impatient,
	strike:   func(r *run, h *lab.Host) { r.darken(h) },
	lift:     func(r *run) { r.mend() },
	explains: onStruckHost(spec.CodeSSHConnection, spec.CodeSSHRefused),
}

var dockerRestarts = &fault{
	name: "docker-restarts", moments: onlyDuring, system: docker, share: 10,
	strike: func(r *run, h *lab.Host) {
		r.unplugDocker(h)
		r.background.Go(r.plugDocker)
	},
	explains: explainsDocker,
}

var dockerStops = &fault{
	name: "docker-stops", moments: onlyDuring, system: docker, share: 10, timing: impatient,
	strike: (*run).unplugDocker, lift: (*run).plugDocker, explains: explainsDocker,
}

// unplugDocker stops dockerd, and takes the tap's socket away as dockerd does its own.
func (r *run) unplugDocker(h *lab.Host) {
	h.Run(fmt.Sprintf("mv %s %[1]s.away", r.sockets[h]))
	r.stopDocker(h)
}

func (r *run) plugDocker() {
	h := r.struck.Load()
	r.mend()
	h.Run(fmt.Sprintf("mv %s.away %[1]s", r.sockets[h]))
}

// explainsDocker knows that Rancher's agent runs on the first host, and its proxy with it.
func explainsDocker(r *run, p spec.Problem) bool {
	return onStruckHost(spec.CodeDockerStopped)(r, p) ||
		r.struck.Load() == r.Hosts[0] && p.Code == spec.CodeKubernetesUnreachable
}

// unfounded matches what a system that only fails has given no ground to say.
var unfounded = regexp.MustCompile("budget|is not gone")

// failing answers so many requests with the status.
func failing(name string, s system, status, answers int) *fault {
	// client-go words some answers itself.
	names := regexp.MustCompile(fmt.Sprintf("(?i)%d|%s|currently unable to handle|unable to return a response in the time", status, http.StatusText(status)))
	codes := []spec.Code{spec.CodeRancherUnreachable, spec.CodeRancherRemoving}
	if s == kubernetes {
		codes = []spec.Code{spec.CodeKubernetesUnreachable, spec.CodeDrainBlocked}
	}
	return &fault{
		name: fmt.Sprintf("%s-%d-%s", s, status, name), moments: onlyDuring, system: s, refuses: true, share: 10,
		strike: func(r *run, _ *lab.Host) { r.outage.set(s, status, answers) },
		explains: func(_ *run, p spec.Problem) bool {
			return slices.Contains(codes, p.Code) && names.MatchString(p.Message) && !unfounded.MatchString(p.Message)
		},
	}
}

func hiccup(s system, status int) *fault { return failing("thrice", s, status, 3) }

// lostAnswer lets the request take effect, and then answers that it timed out.
func lostAnswer(s system) *fault {
	f := failing("though-done", s, http.StatusGatewayTimeout, 1)
	f.refuses, f.share = false, 16
	return f
}

func lastingOutage(s system, status int) *fault {
	f := failing("lasting", s, status, math.MaxInt)
	f.timing, f.lift = impatient, func(r *run) { r.outage.set(s, status, 0) }
	if s == rancher || status == http.StatusTooManyRequests {
		f.timeout = spec.Duration(20 * time.Second)
	}
	return f
}

var diskFills = &fault{
	name: "disk-fills", moments: []moment{before, after}, share: 32,
	strike:   func(r *run, _ *lab.Host) { r.disk.Fill() },
	lift:     func(r *run) { r.disk.Free() },
	explains: func(*run, spec.Problem) bool { return false },
}
