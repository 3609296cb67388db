package lab

import (
	"fmt"
	"net/netip"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/sundown/sundown/test/lab/tools"
)

// gateway is the lab's own address, on a bridge that leads nowhere but to its hosts.
// 198.18.0.0/15 is set aside for test networks.
const gateway = "198.18.0.1"

// Addresses and ports are never reused, so one test cannot reach what another left.
var addressesTaken, portsTaken atomic.Int32

func newAddress() netip.Addr {
	const perBlock, first = 240, 11
	n := addressesTaken.Add(1) - 1
	return netip.AddrFrom4([4]byte{198, 18, byte(n / perBlock), byte(first + n%perBlock)})
}

// newPort stays below the range from which the kernel picks.
func newPort() int { return 20000 + int(portsTaken.Add(1)) }

// macOf is fixed by the address, so that no neighbour's ARP cache goes stale when a host is replaced.
func macOf(address netip.Addr) string {
	b := address.As4()
	return fmt.Sprintf("02:00:%02x:%02x:%02x:%02x", b[0], b[1], b[2], b[3])
}

func startNetwork() error {
	return ip(
		"link set lo up",
		"link add br0 address "+macOf(netip.MustParseAddr(gateway))+" type bridge",
		"address add "+gateway+"/16 dev br0",
		"link set br0 up",
	)
}

// ip runs the hosts' copy of ip(8), since the machine may have none.
func ip(commands ...string) error {
	system, err := tools.HostSystem.Path()
	if err != nil {
		return err
	}
	libraries, err := filepath.Glob(filepath.Join(system, "lib/*-linux-gnu"))
	if err != nil {
		return err
	}
	cmd := exec.Command(filepath.Join(system, "bin/ip"), "-batch", "-")
	cmd.Env = []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, out)
	}
	return nil
}
