package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
)

// rule is what a drain does with one kind of pod. The plan and
// the drain read the same table, so the one cannot promise what the other does not do.
type rule struct {
	kind    string
	matches func(*corev1.Pod) bool
	evict   bool
	text    string
}

// rules are tried in order.
type rules []rule

// unevictableRules are for the pods that no eviction moves.
var unevictableRules = rules{
	{"mirror", isMirror, false, facts.LeftToPurge + ": the kubelet runs it from a file"},
	{"DaemonSet", isDaemon, false, facts.LeftToPurge + ": it would be put back at once"},
}

// infrastructureRules keep the pods that the others need while a whole cluster is drained. The autoscaler is among the system's, and is not needed.
var infrastructureRules = rules{
	{"autoscaler", isAutoscaler, true, "evicted: it would add nodes for the other evicted pods"},
	{"system", isSystem, false, facts.LeftToPurge + ": other pods need DNS and the network while they end"},
	{"Rancher agent", isRancherAgent, false, facts.LeftToPurge + ": Rancher reaches the cluster through its agents"},
	{"storage driver", isStorageDriver, false, facts.LeftToPurge + ": other pods need it to release their volumes"},
}

var evictableRules = rules{
	{"finished", isFinished, true, "removed, with its logs"},
	{"ownerless", isOwnerless, true, "evicted; nothing recreates it, and any emptyDir data is lost"},
	{"emptyDir", hasEmptyDir, true, "evicted; the data in its emptyDir is lost"},
	{"ordinary", func(*corev1.Pod) bool { return true }, true, "evicted, each with its own grace period"},
}

// rulesFor returns the rules for nodes that leave a cluster that stays, or else for a whole cluster.
func rulesFor(leaving bool) rules {
	if leaving {
		return slices.Concat(unevictableRules, evictableRules)
	}
	return slices.Concat(unevictableRules, infrastructureRules, evictableRules)
}

func (rs rules) match(pod *corev1.Pod) rule {
	return rs[slices.IndexFunc(rs, func(r rule) bool { return r.matches(pod) })]
}

var (
	systemNamespaces  = []string{metav1.NamespaceSystem, "calico-system", "calico-apiserver", "tigera-operator", "kube-flannel"}
	rancherNamespaces = []string{rancherNamespace, "cattle-fleet-system", "fleet-system"}
	storageNamespaces = []string{
		"longhorn-system", "rook-ceph", "openebs", "portworx", "piraeus-datastore", "trident", "vmware-system-csi", "local-path-storage",
	}
	// csiSidecars are in the pods of every CSI driver, whoever made it and wherever it is installed.
	csiSidecars = []string{"csi-attacher", "csi-provisioner", "csi-node-driver-registrar", "external-attacher", "external-provisioner"}
)

func isMirror(pod *corev1.Pod) bool {
	return metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
}

func isDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

func isSystem(pod *corev1.Pod) bool {
	// GKE Autopilot lets nobody evict from the namespaces that it manages.
	return slices.Contains(systemNamespaces, pod.Namespace) || strings.HasPrefix(pod.Namespace, "gke-managed-") || pod.Namespace == "gke-gmp-system"
}

func isRancherAgent(pod *corev1.Pod) bool { return slices.Contains(rancherNamespaces, pod.Namespace) }

func isStorageDriver(pod *corev1.Pod) bool {
	return slices.Contains(storageNamespaces, pod.Namespace) || runsImage(pod, csiSidecars...)
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isOwnerless(pod *corev1.Pod) bool { return metav1.GetControllerOfNoCopy(pod) == nil }

func hasEmptyDir(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil })
}
