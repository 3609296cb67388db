package lab

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
)

const (
	podNameLabel = "io.kubernetes.pod.name"
	sandbox      = "POD"
)

// Leftovers starts the 17 k8s_* containers that a deleted Rancher cluster leaves running: six sandboxes
// and the eleven containers in them. A kubelet on the host brings back any that is removed, and one
// of them is Rancher's node agent, which brings back the kubelet.
func (h *Host) Leftovers() {
	h.lab.t.Helper()
	h.leave(slices.Concat(
		leftoverPod("ingress-nginx", "nginx-ingress-controller-7xk2p", "controller"),
		leftoverPod("kube-system", "canal-m4v9d", "calico-node", "kube-flannel"),
		leftoverPod("cattle-prometheus", "prometheus-0", "prometheus", "prometheus-agent", "prometheus-proxy", "rules-reloader", "config-reloader"),
		leftoverPod("cattle-prometheus", "operator-5c8f6", "prometheus-operator"),
		leftoverPod("cattle-prometheus", "exporter-node-q2w8n", "exporter-node"),
		leftoverPod("cattle-system", "cattle-node-agent-h6t3z", "agent"),
	))
}

// LeftoverPod is Leftovers for a test that needs no more than one pod: a sandbox and a container.
func (h *Host) LeftoverPod(name string) {
	h.lab.t.Helper()
	h.leave(leftoverPod("default", name, "app"))
}

func (h *Host) leave(containers []Container) {
	h.lab.t.Helper()
	h.Start(containers...)
	h.kubelet.adopt(containers)
}

func leftoverPod(namespace, pod string, names ...string) []Container {
	uid := uuid.NewUUID()
	containers := []Container{podContainer(namespace, pod, uid, sandbox)}
	for _, name := range names {
		containers = append(containers, podContainer(namespace, pod, uid, name))
	}
	return containers
}

// podContainer is named and labelled as dockershim and cri-dockerd do.
func podContainer(namespace, pod string, uid types.UID, name string) Container {
	c := Container{
		Name: fmt.Sprintf("k8s_%s_%s_%s_%s_0", name, pod, namespace, uid),
		Labels: map[string]string{
			"io.kubernetes.docker.type":    "container",
			"io.kubernetes.container.name": name,
			podNameLabel:                   pod,
			"io.kubernetes.pod.namespace":  namespace,
			"io.kubernetes.pod.uid":        string(uid),
		},
	}
	switch {
	case name == sandbox:
		c.Image, c.Labels["io.kubernetes.docker.type"] = "rancher/mirrored-pause:3.6", "podsandbox"
	case namespace == "cattle-system" && strings.HasPrefix(pod, "cattle-"):
		c.Image, c.entrypoint, c.Labels[agentLabel] = agentImage, "run.sh", "true"
	}
	return c
}
