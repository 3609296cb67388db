package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"

	"github.com/docker/docker/client"
)

// A Host runs a real sshd on port 22 and a real dockerd. Its users are rke (in the docker group),
// admin (in the docker group, with sudo) and nodocker (with neither).
type Host struct {
	Name    string // node1, node2 and so on, within its lab
	Address string

	lab     *Lab
	system  atomic.Pointer[system]
	docker  *client.Client
	kubelet *kubelet
}

// Hosts starts n more hosts.
func (l *Lab) Hosts(n int) []*Host {
	l.t.Helper()
	hosts := make([]*Host, n)
	for i := range hosts {
		hosts[i] = l.newHost()
	}
	l.must(each(hosts, (*Host).start))
	for _, h := range hosts {
		l.must(l.trust(h))
		h.kubelet = startKubelet(h)
	}
	return hosts
}

// Host starts one more host.
func (l *Lab) Host() *Host {
	l.t.Helper()
	return l.Hosts(1)[0]
}

func (l *Lab) newHost() *Host {
	l.t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hosts++
	h := &Host{Name: fmt.Sprint("node", l.hosts), Address: newAddress().String(), lab: l}
	l.must(h.newDockerClient())
	return h
}

func (l *Lab) trust(h *Host) error {
	file, err := os.OpenFile(l.KnownHosts, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(file, h.Address, " ", h.system.Load().hostKey)
	return errors.Join(err, file.Close())
}

func (h *Host) start() error {
	s, err := h.lab.boot(h.Name, netip.MustParseAddr(h.Address))
	if err != nil {
		return err
	}
	h.system.Store(s)
	if err := errors.Join(h.configureSSHD(nil), h.startDocker()); err != nil {
		return err
	}
	return h.importImage()
}

// Stop powers the host off. Its address answers no more.
func (h *Host) Stop() { h.system.Load().powerOff() }

// Up reports whether the host is powered on.
func (h *Host) Up() bool { return h.system.Load().init.running() }

// Replace puts a new, empty host on the same address, with another host key and machine id.
// KnownHosts keeps the old key.
func (h *Host) Replace() {
	h.lab.t.Helper()
	h.kubelet.stop()
	h.Stop()
	h.must(h.start())
	h.kubelet = startKubelet(h)
}

// HostKey returns the host's present public key, as a line of authorized_keys.
func (h *Host) HostKey() string { return strings.TrimSpace(h.system.Load().hostKey) }

// Run runs a bash script as root on the host, and returns its output, trimmed. Every command must succeed.
func (h *Host) Run(script string) string {
	h.lab.t.Helper()
	out, err := h.system.Load().run(script, "")
	h.must(err)
	return strings.TrimSpace(out)
}

func (h *Host) must(err error) {
	h.lab.t.Helper()
	if err != nil {
		h.lab.t.Fatalf("lab: %s: %v", h.Name, err)
	}
}

// WriteFile writes a file on the host, and follows no link that would lead out of it.
func (h *Host) WriteFile(path string, data []byte, mode fs.FileMode) {
	h.lab.t.Helper()
	root, err := os.OpenRoot(h.system.Load().path("/"))
	h.must(err)
	defer root.Close()
	h.must(root.WriteFile("."+path, data, mode))
}
