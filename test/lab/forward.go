package lab

import (
	"context"
	"io"
	"net"
)

// forwardAPI leads the host's 127.0.0.1:6443 to the API server, for as long as the container that would do so
// runs. After that, or with the API server stopped, a connection is accepted and closed, as by an nginx with no upstream.
func (k *Kubernetes) forwardAPI(h *Host, rke RKE) {
	k.lab.t.Helper()
	listener, err := listenBeside(h.system.Load().init.pid(), "127.0.0.1:6443")
	h.must(err)
	k.lab.t.Cleanup(func() { _ = listener.Close() })
	proxy := rke.apiContainer().Name
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if h.runs(context.Background(), proxy) {
					splice(conn, k.hostPort())
				}
			}()
		}
	}()
}

// splice copies both ways until either side ends.
func splice(conn net.Conn, address string) {
	upstream, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(upstream, conn)
		_ = upstream.Close()
	}()
	_, _ = io.Copy(conn, upstream)
}
