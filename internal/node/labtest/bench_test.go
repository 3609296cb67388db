package labtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab/tools"
	"github.com/sundown/sundown/spec"
)

// BenchmarkPurge removes 17 containers from one host, and compares each step
// with one `ssh docker rm -f` in the same run.
func BenchmarkPurge(b *testing.B) {
	for _, roundTrip := range []time.Duration{0, 40 * time.Millisecond} {
		b.Run(fmt.Sprint("roundtrip=", roundTrip), func(b *testing.B) {
			w := newWorld(b)
			h := w.Host()
			access := w.access(h)
			access.Address, access.SSH.Port = "127.0.0.1", w.slowLink(h.Address+":22", roundTrip/2)
			access.SSH.KnownHosts, access.SSH.HostKeys = os.DevNull, spec.HostKeysAcceptNew
			spent := map[string]time.Duration{}
			timed := func(step string, do func() error) {
				start := time.Now()
				require.NoError(b, do())
				spent[step] += time.Since(start)
			}
			for b.Loop() {
				h.Leftovers()
				timed("script", exec.Command(filepath.Join(tools.Need(b, tools.HostSystem), "bin/ssh"), "-F", "none", "-i", w.KeyFile,
					"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-p", fmt.Sprint(access.SSH.Port),
					"rke@127.0.0.1", "/usr/bin/docker rm -fv $(/usr/bin/docker ps -aq)").Run)
				require.Empty(b, h.Containers())

				h.Leftovers()
				start := time.Now()
				host := w.inspect(access)
				spent["inspect"] += time.Since(start)
				timed("purge", func() error { _, err := w.purge(access, host); return err })
				timed("verify", func() error { _, err := w.verify(access, host); return err })
				require.Empty(b, h.Containers())
			}
			b.ReportMetric(float64(spent["script"].Nanoseconds())/float64(b.N), "script-ns/op")
			b.ReportMetric(0, "ns/op") // mostly the starting of containers
			for _, step := range []string{"inspect", "purge", "verify"} {
				b.ReportMetric(spent[step].Seconds()/spent["script"].Seconds(), step+"/script")
			}
		})
	}
}

// slowLink returns a port on loopback that leads to address, with a delay each way.
func (w *world) slowLink(address string, delay time.Duration) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w, err)
	w.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", address)
			if err != nil {
				_ = near.Close()
				continue
			}
			go relay(near, far, delay)
			go relay(far, near, delay)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func relay(to, from net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	queue := make(chan packet, 1024)
	defer close(queue)
	go func() {
		defer to.Close()
		for p := range queue {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction notices a closed connection
		}
	}()
	for {
		data := make([]byte, 32<<10)
		n, err := from.Read(data)
		if err != nil {
			return
		}
		queue <- packet{data[:n], time.Now().Add(delay)}
	}
}
