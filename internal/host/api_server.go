package host

import (
	"context"
	"crypto/tls"
	"net/http"

	"github.com/sundown/sundown/internal/remote"
)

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
