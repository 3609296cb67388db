package node

import (
	"context"
	"crypto/tls"
	"net/http"

	"github.com/sundown/sundown/internal/ssh"
)

// These addresses are dialled from the host, through SSH.
const (
	// apiAddress is kube-apiserver's on RKE's control plane, and nginx-proxy's on its other nodes.
	apiAddress     = "127.0.0.1:6443"
	kubeletHealthz = "127.0.0.1:10248"
)

// apiAnswers reports whether an API server is behind an address, as the host sees it.
// It takes an HTTP reply to show that: nginx-proxy accepts connections long
// after its cluster is gone.
func apiAnswers(ctx context.Context, conn *ssh.Conn, address string) (bool, error) {
	limited, cancel := context.WithTimeout(ctx, conn.Timeout())
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, "https://"+address+"/version", nil)
	if err != nil {
		return false, err
	}
	transport := &http.Transport{
		DialContext:       conn.Dial,
		DisableKeepAlives: true,
		// Nothing is sent or believed, and any server's answer counts.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	response, err := transport.RoundTrip(request)
	switch {
	case err == nil:
		_ = response.Body.Close()
		return response.StatusCode < http.StatusBadGateway, nil
	case ssh.Prohibited(err):
		return false, forwardingOff("sshd does not forward to " + address + ", so there is no telling whether the host's cluster is live")
	}
	// A dead connection must not pass for a dead cluster.
	return false, conn.Check(ctx)
}

// kubeletListens finds a kubelet on a host whose processes cannot be seen.
func kubeletListens(ctx context.Context, conn *ssh.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, conn.Timeout())
	defer cancel()
	socket, err := conn.Dial(ctx, "tcp", kubeletHealthz)
	if err == nil {
		_ = socket.Close()
	}
	return err == nil
}
