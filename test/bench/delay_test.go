package bench

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// delay leads one address to another, by a round trip of the given length. It works in user space,
// since not every kernel has netem. It loses nothing, and limits no bandwidth.
func delay(t *testing.T, from, to string, roundTrip time.Duration) {
	listener, err := net.Listen("tcp", from)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go func() {
				time.Sleep(roundTrip) // TCP's own handshake
				far, err := net.Dial("tcp", to)
				if err != nil {
					_ = near.Close()
					return
				}
				go relay(near, far, roundTrip/2)
				relay(far, near, roundTrip/2)
			}()
		}
	}()
}

// relay goes on reading while earlier bytes are still on their way, as a long wire would.
func relay(to, from net.Conn, latency time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	wire := make(chan packet, 1024)
	defer close(wire)
	go func() {
		defer to.Close()
		for p := range wire {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction notices a closed connection
		}
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		wire <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(latency)}
	}
}
