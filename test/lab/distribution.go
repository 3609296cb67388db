package lab

import (
	"cmp"
	_ "embed"
	"fmt"
)

var (
	//go:embed systemctl.sh
	systemctlScript string
	//go:embed install.sh
	installScript string
)

// A Distribution is a Kubernetes that runs on containerd.
type Distribution string

// The distributions.
const (
	RKE2    Distribution = "rke2"
	K3s     Distribution = "k3s"
	Kubeadm Distribution = "kubeadm"
)

// The sockets of the host's own containerd, and of the one inside RKE2 and K3s.
const (
	HostContainerd     = "/run/containerd/containerd.sock"
	EmbeddedContainerd = "/run/k3s/containerd/containerd.sock"
)

// InstallOptions are all optional.
type InstallOptions struct {
	CA      *CA
	DataDir string // RKE2's or K3s's
	BinDir  string // of their program, if not /usr/local/bin
	OnStart string // a command that the main program runs whenever it starts
}

// containerFunction defines `container SOCKET NAMESPACE ID [pod]`, which starts one that idles, with no added privileges.
const containerFunction = `container() {
  mkdir -p /run/lab/rootfs/bin; [ -e /run/lab/rootfs/bin/sleep ] || { cp /usr/bin/busybox /run/lab/rootfs/bin/sleep; ln /run/lab/rootfs/bin/{sleep,sh}; }
  ctr -a "$1" -n "$2" run -d --null-io ${4:+--label io.cri-containerd.kind=sandbox --annotation io.kubernetes.cri.container-type=sandbox} \
    --rootfs /run/lab/rootfs "$3" /bin/sh -c 'trap exit TERM; /bin/sleep 999999 & wait'
}
`

// SwapDockerForContainerd leaves the host with no Docker, a containerd of its own, and a stand-in for systemctl.
func (h *Host) SwapDockerForContainerd() {
	h.lab.t.Helper()
	h.StopDocker()
	s := h.system.Load()
	_, err := s.run(`rm -f /usr/sbin/dockerd /run/docker.sock /usr/bin/systemctl; cat >/usr/bin/systemctl; chmod 755 /usr/bin/systemctl
mkdir -p /run/lab; printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]' >/run/lab/host.toml`, systemctlScript)
	h.must(err)
	h.must(s.startDaemon("containerd -c /run/lab/host.toml >/run/lab/containerd.log 2>&1"))
	h.must(s.awaitFile(HostContainerd))
	if n := h.kubelet.node; n != nil {
		h.must(n.postRuntime("containerd://1.6.20"))
	}
}

// Install makes the host a node with one pod, and with what several network plugins leave.
// It follows SwapDockerForContainerd. RKE2 comes with Rancher's system agent, which keeps starting it.
func (h *Host) Install(d Distribution, options InstallOptions) {
	h.lab.t.Helper()
	socket, config := EmbeddedContainerd, ""
	if d == Kubeadm {
		socket = HostContainerd
	}
	if options.DataDir != "" {
		config = "data-dir: " + options.DataDir
	}
	h.Run(assignments(map[string]string{
		"KIND": string(d), "DATA": cmp.Or(options.DataDir, "/var/lib/rancher/"+string(d)), "CONFIG": config, "SOCKET": socket,
		"CA": cmp.Or(options.CA, h.lab.ca).PEM, "TOKEN": h.lab.newToken(), "ON_START": options.OnStart,
		"BIN": cmp.Or(options.BinDir, "/usr/local/bin"),
	}) + containerFunction + installScript)
}

// StartInContainerd starts a container that is no pod.
func (h *Host) StartInContainerd(socket, namespace, id string) {
	h.lab.t.Helper()
	h.Run(containerFunction + fmt.Sprintf("container %s %s %s", socket, namespace, id))
}
