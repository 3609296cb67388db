package lab

import (
	"context"
	"errors"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
)

const heartbeatInterval = 5 * time.Second

// A node is the half of the kubelet's stand-in that talks to an API server.
type node struct {
	host   *Host
	client kubernetes.Interface
	pods   corelisters.PodLister // a cache, so pods are kept running when the API server is gone

	containers map[string]bool // the names of those made for pods
	heartbeat  time.Time
}

// register posts the Node, labelled as RKE does. A control plane node has all three roles, and so no taint.
func (n *node) register(ctx context.Context, version string, controlPlane bool) error {
	h := n.host
	roles := map[string]string{corev1.LabelHostname: h.Name, corev1.LabelOSStable: "linux", "node-role.kubernetes.io/worker": "true"}
	if controlPlane {
		roles["node-role.kubernetes.io/controlplane"], roles["node-role.kubernetes.io/etcd"] = "true", "true"
	}
	capacity := corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("8Gi"), "pods": resource.MustParse("110")}
	_, nodeErr := n.client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: h.Name, Labels: roles, Annotations: map[string]string{
			"rke.cattle.io/external-ip": h.Address, "rke.cattle.io/internal-ip": h.Address,
		}},
		Status: corev1.NodeStatus{
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: h.Address}, {Type: corev1.NodeHostName, Address: h.Name}},
			Conditions: readiness(corev1.ConditionTrue, "KubeletReady"),
			Capacity:   capacity, Allocatable: capacity,
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: version, OperatingSystem: "linux", ContainerRuntimeVersion: "docker://20.10.24"},
		},
	}, metav1.CreateOptions{})
	_, leaseErr := n.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: h.Name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &h.Name, LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NowMicro())},
	}, metav1.CreateOptions{})
	n.heartbeat = time.Now()
	return errors.Join(nodeErr, leaseErr)
}

func readiness(status corev1.ConditionStatus, reason string) []corev1.NodeCondition {
	now := metav1.Now()
	return []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, Reason: reason, LastHeartbeatTime: now, LastTransitionTime: now}}
}

func (n *node) postReadiness(ctx context.Context, status corev1.ConditionStatus, reason string) error {
	node, err := n.client.CoreV1().Nodes().Get(ctx, n.host.Name, metav1.GetOptions{})
	if err != nil || slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == status
	}) {
		return err
	}
	node.Status.Conditions = readiness(status, reason)
	_, err = n.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	return err
}

// postRuntime changes the runtime that the Node reports, if it still exists.
func (n *node) postRuntime(version string) error {
	patch := []byte(`{"status":{"nodeInfo":{"containerRuntimeVersion":"` + version + `"}}}`)
	_, err := n.client.CoreV1().Nodes().Patch(context.Background(), n.host.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// sync is one round. What fails in it is tried again in the next.
func (n *node) sync(ctx context.Context, now present, keepRunning func(Container) bool) {
	if time.Since(n.heartbeat) > heartbeatInterval && n.beat(ctx) == nil {
		n.heartbeat = time.Now()
	}
	pods, _ := n.pods.List(labels.Everything()) // a cache cannot fail
	wanted := map[string]bool{}
	for _, pod := range pods {
		if pod.Spec.NodeName != n.host.Name {
			continue
		}
		c := podContainer(pod.Namespace, pod.Name, pod.UID, pod.Spec.Containers[0].Name)
		_, exists := now[c.Name]
		switch {
		case pod.DeletionTimestamp != nil:
			if !exists || n.host.remove(ctx, c.Name) == nil {
				_ = n.finishDeletion(ctx, pod)
			}
		case pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed:
			wanted[c.Name], n.containers[c.Name] = true, true
			if keepRunning(c) && !podReady(pod) {
				_ = n.postRunning(ctx, pod.DeepCopy())
			}
		}
	}
	for name := range n.containers {
		if _, exists := now[name]; !wanted[name] && (!exists || n.host.remove(ctx, name) == nil) {
			delete(n.containers, name)
		}
	}
}

func (n *node) beat(ctx context.Context) error {
	renewal := `{"spec":{"renewTime":"` + time.Now().UTC().Format(metav1.RFC3339Micro) + `"}}`
	_, err := n.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).
		Patch(ctx, n.host.Name, types.MergePatchType, []byte(renewal), metav1.PatchOptions{})
	return errors.Join(err, n.postReadiness(ctx, corev1.ConditionTrue, "KubeletReady"))
}

func (n *node) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	return n.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func (n *node) postRunning(ctx context.Context, pod *corev1.Pod) error {
	now := metav1.Now()
	status := &pod.Status
	status.Phase, status.HostIP, status.StartTime = corev1.PodRunning, n.host.Address, &now
	status.Conditions, status.ContainerStatuses = nil, nil
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	_, err := n.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
