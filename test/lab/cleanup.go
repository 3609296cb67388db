package lab

import (
	"context"
	"net/http"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"

	"github.com/sundown/sundown/test/lab/fakerancher"
)

// CleansUp makes Rancher's clean-up reach the hosts when their nodes or their cluster are deleted.
// Without this it never does, as so often with a real cluster, whose agent has gone by then.
func (r *Rancher) CleansUp(hosts ...*Host) {
	r.Cluster.Update(func(spec *fakerancher.Spec) {
		spec.CleanUp = func(name string) {
			for _, h := range hosts {
				if h.Name == name && h.Up() {
					_ = h.cleanUp(context.Background()) // Rancher goes on whatever becomes of its job
				}
			}
		}
	})
}

// cleanUp follows Node in Rancher's pkg/agent/clean, but for images, links and the firewall.
func (h *Host) cleanUp(ctx context.Context) error {
	// Rancher 2.11 is built with Docker 20.10's client.
	docker, err := client.NewClientWithOpts(client.WithHTTPClient(&http.Client{Transport: h.dockerTransport()}), client.WithVersion("1.41"))
	if err != nil {
		return err
	}
	defer docker.Close()
	running, err := docker.ContainerList(ctx, container.ListOptions{})
	if err != nil {
		return err
	}
	for _, c := range running {
		if strings.HasPrefix(c.Image, "rancher/") {
			_ = docker.ContainerKill(ctx, c.ID, "SIGKILL") // a pod's container may have ended by itself
		}
	}
	if _, err := docker.ContainersPrune(ctx, filters.NewArgs()); err != nil {
		return err
	}
	if _, err := docker.VolumesPrune(ctx, filters.NewArgs()); err != nil {
		return err
	}
	_, err = h.system.Load().run("rm -rf /etc/cni /opt/cni /opt/rke /etc/kubernetes /var/lib/etcd /var/lib/cni /var/lib/kubelet /etc/ceph", "")
	return err
}
