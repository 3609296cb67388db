package lab

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"
)

const (
	dockerLog = "/var/log/dockerd.log"
	// With these flags dockerd leaves alone what a host shares with the machine.
	dockerd = "dockerd --iptables=false --bridge=none --oom-score-adjust=0 >>" + dockerLog + " 2>&1"
)

// Docker returns a client of the host's dockerd.
func (h *Host) Docker() *client.Client { return h.docker }

// Containers returns the sorted names of the host's containers, running or not.
func (h *Host) Containers() []string {
	h.lab.t.Helper()
	containers, err := h.docker.ContainerList(context.Background(), container.ListOptions{All: true})
	h.must(err)
	return sortedNames(containers, nameOf)
}

// Running returns the sorted names of the host's running containers.
func (h *Host) Running() []string {
	h.lab.t.Helper()
	containers, err := h.docker.ContainerList(context.Background(), container.ListOptions{})
	h.must(err)
	return sortedNames(containers, nameOf)
}

// Volumes returns the sorted names of the host's volumes.
func (h *Host) Volumes() []string {
	h.lab.t.Helper()
	list, err := h.docker.VolumeList(context.Background(), volume.ListOptions{})
	h.must(err)
	return sortedNames(list.Volumes, func(v *volume.Volume) string { return v.Name })
}

// Images returns the sorted tags of the host's images.
func (h *Host) Images() []string {
	h.lab.t.Helper()
	images, err := h.docker.ImageList(context.Background(), image.ListOptions{})
	h.must(err)
	var tags []string
	for _, i := range images {
		tags = append(tags, i.RepoTags...)
	}
	slices.Sort(tags)
	return tags
}

// StopDocker stops dockerd, and with it the containers.
func (h *Host) StopDocker() {
	h.lab.t.Helper()
	h.must(h.system.Load().stopDaemon("/run/docker.pid"))
}

// StartDocker undoes StopDocker. Containers come back as their restart policies say.
func (h *Host) StartDocker() {
	h.lab.t.Helper()
	h.must(h.startDocker())
}

// RestartDocker does to the containers what a reboot would.
func (h *Host) RestartDocker() {
	h.lab.t.Helper()
	h.StopDocker()
	h.StartDocker()
}

// RemovesContainer tells a real removal, which names a container by its id, from preflight's trial of one.
func RemovesContainer(r *http.Request) bool {
	const idLength = 64
	return r.Method == http.MethodDelete && len(filepath.Base(r.URL.Path)) == idLength
}

// ProxyDocker serves Docker through middleware on another socket of the host, and returns that socket's path there.
func (h *Host) ProxyDocker(middleware func(docker http.Handler) http.Handler) string {
	h.lab.t.Helper()
	socket := fmt.Sprintf("/run/docker-%d.sock", newPort())
	path := h.system.Load().path(socket)
	listener, err := net.Listen("unix", path)
	h.must(err)
	h.must(os.Chmod(path, 0o666))
	proxy := middleware(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: "docker"}) },
		Transport: h.dockerTransport(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	})
	h.lab.serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Docker answers an exec at once. The server would then close the request's body under the proxy, which hangs up.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}))
	return socket
}

func (h *Host) newDockerClient() (err error) {
	h.docker, err = client.NewClientWithOpts(
		client.WithHTTPClient(&http.Client{Transport: h.dockerTransport()}),
		client.WithVersion("1.41"),
	)
	return err
}

// dockerTransport keeps no connection, since dockerd and the host itself come and go.
func (h *Host) dockerTransport() *http.Transport {
	return &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", h.system.Load().path("/run/docker.sock"))
		},
	}
}

func (h *Host) startDocker() error {
	s := h.system.Load()
	if err := s.startDaemon(dockerd); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := s.init.await("dockerd", func() error {
		_, err := h.docker.Ping(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, tail(s.path(dockerLog)))
	}
	return nil
}

// nameOf copes with a container that is listed while it is being removed, when its name is already gone.
func nameOf(c container.Summary) string {
	if len(c.Names) == 0 {
		return c.ID
	}
	return strings.TrimPrefix(c.Names[0], "/")
}
