package host

import (
	"context"
	"crypto/tls"
	"net/http"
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

// apiAddress is kube-apiserver's on RKE's control plane, and nginx-proxy's on its other nodes. It is dialled from the host.
const apiAddress = "127.0.0.1:6443"

// apiAnswers reports whether an API server is behind an address, as the host sees it.
// It takes an HTTP reply to show that: nginx-proxy accepts connections long
// after its cluster is gone.
func apiAnswers(ctx context.Context, conn remote.Conn, address string) (bool, error) {
	limited, cancel := context.WithTimeout(ctx, conn.Info().Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, "https://"+address+"/version", nil)
	if err != nil {
		return false, err
	}
	transport := &http.Transport{
		DialContext:       conn.Dial,
		DisableKeepAlives: true,
		// No secret is sent and the body is ignored, so any server's certificate will do.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	response, err := transport.RoundTrip(request)
	switch {
	case err == nil:
		_ = response.Body.Close()
		return response.StatusCode < http.StatusBadGateway, nil
	case remote.Prohibited(err):
		return false, remote.ForwardingDisabled("sshd does not forward to " + address + ", so there is no telling whether the host's cluster is live")
	}
	// A dead connection must not pass for a dead cluster.
	return false, conn.Check(ctx)
}
