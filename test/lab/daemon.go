package lab

import (
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"sync/atomic"
)

var daemonsStarted atomic.Int32

// A Daemon is a program that runs beside the hosts until the test ends.
type Daemon struct{ process *process }

// StartDaemon starts the command, and keeps its output in a file.
func (l *Lab) StartDaemon(cmd *exec.Cmd) Daemon {
	l.t.Helper()
	cmd.SysProcAttr = ownSession()
	log := fmt.Sprintf(".%s-%d.log", filepath.Base(cmd.Path), daemonsStarted.Add(1))
	p, err := startProcess(cmd, filepath.Join(l.Dir, log))
	l.must(err)
	l.t.Cleanup(p.kill)
	return Daemon{p}
}

// Err is nil while the daemon runs. After that it holds the end of its output.
func (d Daemon) Err() error {
	if d.process.running() {
		return nil
	}
	return fmt.Errorf("%s: %s\n%s", d.process.cmd.Path, d.process.cmd.ProcessState, d.Output())
}

// Output returns the end of what the daemon has printed.
func (d Daemon) Output() string { return tail(d.process.log) }

// NewEndpoint returns an unused address and port for a daemon, which every host can reach.
func NewEndpoint() netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr(gateway), uint16(newPort()))
}

// T returns the test that the lab belongs to.
func (l *Lab) T() T { return l.t }
