package lab

import (
	"cmp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
)

const (
	rkeLabel   = "io.rancher.rke.container.name"
	agentLabel = "io.cattle.agent"

	hyperkubeImage = "rancher/hyperkube:v1.23.6-rancher1"
	rkeToolsImage  = "rancher/rke-tools:v0.1.80"
	agentImage     = "rancher/rancher-agent:v2.6.5"

	// AgentName is what Docker happened to call Rancher's registration agent.
	AgentName = "eager_hopper"
)

// RKE says what InstallRKE puts on a host. The zero value is the least that makes a worker:
// the CA, kubelet and nginx-proxy.
type RKE struct {
	ControlPlane bool // kube-apiserver in place of nginx-proxy; with Full, etcd and the rest of the control plane
	Agent        bool // Rancher's registration agent, which brings back a removed kubelet
	Full         bool // every container that RKE and Rancher leave on such a node, the agent included
	CA           *CA  // default: one that the lab's hosts share
}

// InstallRKE makes the host a node as RKE does: containers of the real names, images, labels and restart
// policies, and the cluster's CA. From then on the kubelet's stand-in acts while the kubelet container runs.
func (h *Host) InstallRKE(rke RKE) {
	h.lab.t.Helper()
	h.must(h.installRKE(rke))
}

func (h *Host) installRKE(rke RKE) error {
	const writeCA = "mkdir -p /etc/kubernetes/ssl; umask 077; cat >/etc/kubernetes/ssl/kube-ca.pem"
	if _, err := h.system.Load().run(writeCA, cmp.Or(rke.CA, h.lab.ca).PEM); err != nil {
		return err
	}
	if rke.Full {
		sidekick := rkeContainer("service-sidekick", rkeToolsImage, "/bin/sh")
		sidekick.Restart, sidekick.Volumes, sidekick.CreatedOnly = "", []string{"/opt/rke-tools"}, true
		if err := h.startContainers(sidekick); err != nil {
			return err
		}
	}
	kubelet := rke.service("kubelet", "--root-dir=/var/lib/kubelet", "--hostname-override="+h.Name)
	if err := h.startContainers(append(rke.others(h.lab.newToken()), kubelet)...); err != nil {
		return err
	}
	h.kubelet.install(kubelet)
	return nil
}

// others lists what runs beside the kubelet.
func (r RKE) others(token string) []Container {
	all := []Container{r.apiContainer()}
	registration := []string{"--server", "https://rancher.example.com", "--token", token, "--ca-checksum", strings.Repeat("5d", 32), "--worker"}
	if r.Agent || r.Full {
		all = append(all, Container{
			Name: AgentName, Image: agentImage, entrypoint: "run.sh", Args: registration,
			Labels: map[string]string{agentLabel: "true"}, Restart: container.RestartPolicyUnlessStopped,
			Binds: []string{"/etc/kubernetes:/etc/kubernetes"},
		})
	}
	if !r.Full {
		return all
	}
	// share-mnt has exited on a real node. Docker would keep restarting one that exits by itself, so it is never started.
	shareMnt := rkeContainer("share-mnt", agentImage, "run.sh", registration...)
	shareMnt.Labels[agentLabel], shareMnt.CreatedOnly = "true", true
	all = append(all, shareMnt, r.service("kube-proxy"))
	if !r.ControlPlane {
		return all
	}
	return append(all, r.service("kube-controller-manager"), r.service("kube-scheduler"),
		rkeContainer("etcd", "rancher/mirrored-coreos-etcd:v3.5.3", "/usr/local/bin/etcd", "--data-dir=/var/lib/rancher/etcd/"),
		Container{
			Name: "etcd-rolling-snapshots", Image: rkeToolsImage, entrypoint: "/opt/rke-tools/rke-etcd-backup",
			Args: []string{"etcd-backup", "save"}, Restart: container.RestartPolicyAlways, Binds: []string{"/opt/rke/etcd-snapshots:/backup"},
		})
}

// apiContainer is what answers on the node's 127.0.0.1:6443.
func (r RKE) apiContainer() Container {
	if r.ControlPlane {
		return r.service("kube-apiserver")
	}
	return rkeContainer("nginx-proxy", rkeToolsImage, "nginx-proxy")
}

// service is a program of Kubernetes itself.
func (r RKE) service(name string, args ...string) Container {
	c := rkeContainer(name, hyperkubeImage, "/opt/rke-tools/entrypoint.sh", append([]string{name}, args...)...)
	c.Binds = []string{"/etc/kubernetes:/etc/kubernetes"}
	if r.Full {
		c.VolumesFrom = []string{"service-sidekick"}
	}
	return c
}

func rkeContainer(name, image, entrypoint string, args ...string) Container {
	return Container{
		Name: name, Image: image, entrypoint: entrypoint, Args: args,
		Labels: map[string]string{rkeLabel: name}, Restart: container.RestartPolicyAlways,
	}
}

// BystanderVolume is the named volume of the container that Bystander starts.
const BystanderVolume = "etcd-data"

// Bystander starts a container that is no part of any cluster, although it is named etcd.
// It cannot share a host with a full control plane.
func (h *Host) Bystander() {
	h.lab.t.Helper()
	h.Start(Container{
		Name: "etcd", Image: "example/etcd:3.5", entrypoint: "/usr/local/bin/etcd",
		Restart: container.RestartPolicyAlways, Binds: []string{BystanderVolume + ":/data"},
	})
}

// RancherServer starts a container named rancher that looks like Rancher's single-container install.
func (h *Host) RancherServer() {
	h.lab.t.Helper()
	h.Start(Container{
		Name: "rancher", Image: "rancher/rancher:v2.6.5", entrypoint: "entrypoint.sh", Restart: container.RestartPolicyUnlessStopped,
		Volumes: []string{"/var/lib/rancher", "/var/lib/kubelet", "/var/lib/cni", "/var/log"},
	})
}

// installs reports whether InstallRKE makes a container of that name.
func (r RKE) installs(name string) bool {
	return name == "kubelet" || name == "service-sidekick" || slices.ContainsFunc(r.others(""), func(c Container) bool { return c.Name == name })
}
