package chaos_test

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/sundown/sundown/test/lab/operator"
)

// A victim is a process that is killed.
type victim string

const (
	// theCommand holds the embedded server. For a lasting scenario it is `sundown serve`.
	theCommand victim = "command"
	theWorker  victim = "worker"
	theServer  victim = "server"
)

// A venue is where Temporal and the worker run.
type venue struct {
	shell *operator.Shell
	// shared is set when commands name a cluster and not a file.
	shared bool
	// revive starts the victim again. It is nil when that is the command itself.
	revive func() *operator.Process

	mu     sync.Mutex
	target *operator.Process // nil from its kill until it is back
}

func (r *run) openVenue(v victim, downtime time.Duration) {
	r.venue = &venue{shell: r.shell, shared: true}
	switch {
	case v == theWorker || v == theServer:
		flags := []string{"--db-filename", filepath.Join(r.shell.Home, "temporal.db")}
		if len(r.triggers) > 1 {
			// Between the kills the run also continues as new, as that of a large cluster does.
			flags = append(flags, "--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=40")
		}
		team := operator.NewTeam(r.shell, r.specs, flags...)
		worker := team.Worker()
		if v == theWorker {
			r.venue.target, r.venue.revive = worker, func() *operator.Process { return team.SpawnWorker(nil) }
		} else {
			r.venue.target, r.venue.revive = team.Server, func() *operator.Process {
				time.Sleep(downtime)
				team.StartServer()
				return team.Server
			}
		}
	case r.lasting:
		port := operator.FreePort(r.t)
		r.venue.revive = func() *operator.Process { return r.shell.Start("serve", "--port", port, "--specs", r.specs) }
		r.venue.target = r.shell.Serve(port, "--specs", r.specs)
		r.shell.Vars = append(r.shell.Vars, r.shell.Connection()...)
	default:
		r.venue.shared = false
	}
}

// kill waits for the victim to be there, and kills it.
func (v *venue) kill(ctx context.Context, bury func(pid int)) {
	for ctx.Err() == nil {
		v.mu.Lock()
		p := v.target
		if p != nil {
			bury(p.Cmd.Process.Pid)
			p.Kill()
			v.target = nil
		}
		v.mu.Unlock()
		if p != nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// run runs a command to its end, and meanwhile starts the victim again whenever it was killed, as systemd would.
func (v *venue) run(args ...string) operator.Result {
	command := v.shell.Start(args...)
	if v.revive == nil {
		v.aim(command)
	}
	for ended := false; !ended; {
		operator.Eventually(v.shell.T, "the command's end, or a kill", func() bool {
			ended = !command.Running()
			return ended || v.fallen()
		})
		if v.fallen() {
			v.aim(v.revive())
		}
	}
	return command.Wait()
}

func (v *venue) aim(p *operator.Process) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.target = p
}

func (v *venue) fallen() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.revive != nil && v.target == nil
}
