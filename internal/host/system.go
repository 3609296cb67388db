package host

import (
	"net/netip"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/netif"
	"github.com/sundown/sundown/internal/remote"
)

// system is what an ordinary account can see of a host.
type system struct {
	machineID string
	hostname  string
	ips       []netip.Addr
	fileCAs   facts.CAs
	// sshAddress is the host's end of this connection.
	sshAddress netip.Addr
	// paths are those asked about that exist.
	paths []string
	// programs are the Kubernetes programs in the host's own process namespace.
	programs    []string
	runsRancher bool
}

func parseSystem(answer remote.Records) system {
	s := system{
		machineID:   strings.TrimSuffix(answer["machine"][""], "\r"),
		hostname:    answer["hostname"][""],
		ips:         parseAddresses(answer["ips"][""], func(link string) bool { return !netif.VirtualOnHost(link) }),
		fileCAs:     facts.ParseCAs([]byte(answer["ca"][""])),
		paths:       answer.Names("exists"),
		programs:    lists.Filter(answer.Names("runs"), func(name string) bool { return name != "dockerd" }),
		runsRancher: answer.Has("rancher", ""),
	}
	if ends := strings.Fields(answer["connection"][""]); len(ends) == 4 {
		s.sshAddress, _ = netip.ParseAddr(ends[2])
	}
	return s
}

// parseAddresses returns the addresses of the wanted links in the output of `ip -o address`.
func parseAddresses(output string, wanted func(link string) bool) (found []netip.Addr) {
	for _, words := range fieldsOfLines(output) {
		if len(words) > 3 && wanted(words[1]) {
			text, _, _ := strings.Cut(words[3], "/")
			if address, err := netip.ParseAddr(text); err == nil {
				found = append(found, address)
			}
		}
	}
	return found
}
