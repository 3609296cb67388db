package distro

import "github.com/sundown/sundown/internal/host/cri"

// A Foreign is a Kubernetes that a purge would not stop for good, and so refuses, whether or not it runs.
type Foreign struct {
	Name string
	// Markers are the patterns of paths that show it is installed.
	Markers  []string
	Programs []string
	// Removal says how to take it off a host.
	Removal string
}

// Foreigners come before All, since some keep their files where kubeadm does.
var Foreigners = []Foreign{
	{"MicroK8s", []string{"/var/snap/microk8s/current"}, []string{"kubelite"}, "take it down with `microk8s leave` and `snap remove microk8s`"},
	{"Canonical Kubernetes (the k8s snap)", []string{"/var/snap/k8s/current"}, []string{"k8sd"}, "take it down with `k8s remove-node` and `snap remove k8s`"},
	{
		"Kubernetes from snaps, as in Charmed Kubernetes",
		[]string{"/var/snap/kubelet/current", "/var/snap/kubelet-eks/current", "/var/snap/kube-apiserver/current"}, nil,
		"take it down with Juju, or with `snap remove`",
	},
	{"MicroShift", []string{"/var/lib/microshift", "/usr/lib/systemd/system/microshift.service"}, []string{"microshift"},
		"take it down with `microshift-cleanup-data --all`, and remove its package"},
	{"OpenShift", []string{"/etc/machine-config-daemon/currentconfig"}, nil, "take it down with OpenShift's own tools"},
	{"minikube", []string{"/var/lib/minikube"}, nil, "take it down with `minikube delete`"},
	{"KubeEdge", []string{"/etc/kubeedge/config/edgecore.yaml"}, []string{"edgecore"}, "take it down with `keadm reset`"},
	openRC("K3s", "/etc/init.d/k3s", "/etc/init.d/k3s-*"),
	openRC("k0s", "/etc/init.d/k0scontroller", "/etc/init.d/k0sworker"),
	openRC("a kubelet", "/etc/runlevels/*/kubelet"),
}

// openRC is a distribution that would start again at the next boot, as only systemd's units are disabled.
func openRC(name string, services ...string) Foreign {
	return Foreign{
		Name: name + " under OpenRC", Markers: services,
		Removal: "stop it with rc-service, take it out with rc-update, and delete that file; Sundown can then remove the rest",
	}
}

// A kubelet that kubeadm did not set up has one of KubeletUnits and one of KubeletJoined, and none of KubeadmTraces.
// kubeadm's packages enable the unit before the host joins anything, and `kubeadm reset` leaves it so.
var (
	KubeletUnits  = []string{"/etc/systemd/system/kubelet.service", "/usr/lib/systemd/system/kubelet.service", "/lib/systemd/system/kubelet.service"}
	KubeletJoined = []string{"/etc/systemd/system/*.wants/kubelet.service", "/var/lib/kubelet/kubeconfig", "/etc/kubernetes/kubeconfig"}
	KubeadmTraces = []string{"/usr/bin/kubeadm", "/usr/local/bin/kubeadm", "/opt/bin/kubeadm"}
)

// NodeTraces show any account that the host has or had pods outside Docker, whichever distribution started them and
// wherever that keeps its files. Only root can see more.
var NodeTraces = []string{"/etc/rancher/node", "/run/containerd/io.containerd.runtime.v2.task/k8s.io", cri.CRIOSocket}
