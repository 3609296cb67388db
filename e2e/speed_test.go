package e2e_test

import (
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/operator"
	"github.com/sundown/sundown/spec"
)

// BenchmarkCommands times whole processes against one lab host. Each figure is a
// median, and is also given as a multiple of `ssh HOST true` in the same run.
func BenchmarkCommands(b *testing.B) {
	l := lab.New(b)
	h, sh := l.Host(), operator.NewShell(b, l.Dir)
	times, peak := map[string][]time.Duration{}, int64(0)
	measure := func(name string, p func() *operator.Process, code int) {
		began := time.Now()
		ran := p()
		ran.Wait().Exits(code)
		times[name] = append(times[name], time.Since(began))
		peak = max(peak, ran.Cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	sundown := func(args ...string) func() *operator.Process {
		return func() *operator.Process { return sh.Start(args...) }
	}

	for b.Loop() {
		measure("ssh", func() *operator.Process {
			return sh.Spawn(exec.Command("ssh", "-F", "none", "-i", l.KeyFile, "-o", "UserKnownHostsFile="+l.KnownHosts, "rke@"+h.Address, "true"))
		}, 0)
		measure("help", sundown("--help"), 0)

		h.Leftovers()
		writeNodes(l, spec.Node{Address: h.Address, SSH: spec.SSH{User: "nodocker"}})
		measure("refusal", sundown("destroy", "--yes"), 3)
		writeNodes(l, spec.Node{Address: h.Address})
		measure("purge", sundown("destroy", "--yes"), 0)
		measure("status", sundown("status"), 0)
		times["resume"] = append(times["resume"], timeResume(b, l, h, sh))
	}

	median := func(name string) time.Duration { return slices.Sorted(slices.Values(times[name]))[len(times[name])/2] }
	for name := range times {
		b.ReportMetric(float64(median(name).Milliseconds()), name+"-ms")
		b.ReportMetric(float64(median(name))/float64(median("ssh")), name+"/ssh")
	}
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}

// timeResume kills a purge, and times the same command until Docker is asked to remove again.
func timeResume(b *testing.B, l *lab.Lab, h *lab.Host, sh *operator.Shell) time.Duration {
	h.Start(lab.Container{Name: "kubelet", Labels: map[string]string{"io.rancher.rke.container.name": "kubelet"}, CreatedOnly: true})
	held := newGate(b)
	writeNodes(l, spec.Node{Address: h.Address, DockerSocket: h.ProxyDocker(held.holding(removesContainer))})
	first := sh.Start("destroy", "--yes")
	first.Until("the purge", held.reached)
	first.Kill()

	began := time.Now()
	second := sh.Start("destroy", "--yes")
	for held.arrivals.Load() < 2 {
		require.True(b, second.Running())
		time.Sleep(time.Millisecond)
	}
	took := time.Since(began)
	held.open()
	second.Wait().Exits(0)
	return took
}
