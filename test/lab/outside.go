package lab

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The lab has no cloud. A test plays its controllers, with ReleaseBalancer and ReclaimVolume.

// Balancer makes a LoadBalancer Service with that address, which its finalizer holds until ReleaseBalancer.
func (k *Kubernetes) Balancer(namespace, name, address string) {
	k.lab.t.Helper()
	k.namespace(namespace)
	ctx, services := context.Background(), k.Client.CoreV1().Services(namespace)
	service, err := services.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{"service.kubernetes.io/load-balancer-cleanup"}},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer, Ports: []corev1.ServicePort{{Port: 443}}},
	}, metav1.CreateOptions{})
	k.lab.must(err)
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address}}
	_, err = services.UpdateStatus(ctx, service, metav1.UpdateOptions{})
	k.lab.must(err)
}

// ReleaseBalancer lets a Service go if it was deleted, and reports whether it did.
func (k *Kubernetes) ReleaseBalancer(namespace, name string) bool {
	ctx, services := context.Background(), k.Client.CoreV1().Services(namespace)
	service, err := services.Get(ctx, name, metav1.GetOptions{})
	if err != nil || service.DeletionTimestamp == nil {
		return false
	}
	_, err = services.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return err == nil
}

// Volume makes a claim, and the volume pv-NAME that a provisioner would have made for it.
func (k *Kubernetes) Volume(namespace, name string, edits ...func(*corev1.PersistentVolume)) {
	k.lab.t.Helper()
	k.namespace(namespace)
	ctx, modes := context.Background(), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("8Gi")}
	claim, err := k.Client.CoreV1().PersistentVolumeClaims(namespace).Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}, VolumeName: "pv-" + name},
	}, metav1.CreateOptions{})
	k.lab.must(err)
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pv-" + name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": "disk.example.com"}},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: modes, Capacity: size, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef:               &corev1.ObjectReference{Namespace: namespace, Name: name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: "vol-" + name}},
		},
	}
	for _, edit := range edits {
		edit(volume)
	}
	_, err = k.Client.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{})
	k.lab.must(err)
}

// Claims returns the sorted names of a namespace's claims that nobody has deleted.
func (k *Kubernetes) Claims(namespace string) []string {
	k.lab.t.Helper()
	list, err := k.Client.CoreV1().PersistentVolumeClaims(namespace).List(context.Background(), metav1.ListOptions{})
	k.lab.must(err)
	var names []string
	for _, claim := range list.Items {
		if claim.DeletionTimestamp == nil {
			names = append(names, claim.Name)
		}
	}
	return names
}

// ReclaimVolume deletes a claim's volume if the claim is gone, and reports whether it did.
func (k *Kubernetes) ReclaimVolume(namespace, name string) bool {
	ctx := context.Background()
	_, err := k.Client.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err) && k.Client.CoreV1().PersistentVolumes().Delete(ctx, "pv-"+name, metav1.DeleteOptions{}) == nil
}

// Mounting is an edit that gives a pod the claim.
func Mounting(claim string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: source})
	}
}
