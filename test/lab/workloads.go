package lab

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The helpers here make the namespace if need be, label pods app=NAME, and return when the pods are Ready.

// Pod runs a pod without an owner on a host. Each edit may change it before it is posted.
func (k *Kubernetes) Pod(namespace, name string, h *Host, edits ...func(*corev1.Pod)) {
	k.lab.t.Helper()
	k.namespace(namespace)
	template := podTemplate(name)
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name, pod.Spec.NodeName = name, h.Name
	for _, edit := range edits {
		edit(pod)
	}
	_, err := k.Client.CoreV1().Pods(namespace).Create(context.Background(), pod, metav1.CreateOptions{})
	k.lab.must(err)
	k.awaitPods(namespace, metav1.ListOptions{FieldSelector: "metadata.name=" + name}, 1)
}

// Deployment runs one pod on each of the hosts. A replacement can go nowhere else.
func (k *Kubernetes) Deployment(namespace, name string, hosts ...*Host) {
	k.lab.t.Helper()
	k.namespace(namespace)
	template := podTemplate(name)
	template.Spec.Affinity = &corev1.Affinity{
		NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{
				Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: sortedNames(hosts, func(h *Host) string { return h.Name }),
			}}}},
		}},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{LabelSelector: selector(name), TopologyKey: corev1.LabelHostname},
		}},
	}
	_, err := k.Client.AppsV1().Deployments(namespace).Create(context.Background(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(len(hosts))), Selector: selector(name), Template: template},
	}, metav1.CreateOptions{})
	k.lab.must(err)
	k.awaitPods(namespace, metav1.ListOptions{LabelSelector: "app=" + name}, len(hosts))
}

// DaemonSet runs a pod on every node.
func (k *Kubernetes) DaemonSet(namespace, name string) {
	k.lab.t.Helper()
	k.namespace(namespace)
	_, err := k.Client.AppsV1().DaemonSets(namespace).Create(context.Background(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       appsv1.DaemonSetSpec{Selector: selector(name), Template: podTemplate(name)},
	}, metav1.CreateOptions{})
	k.lab.must(err)
	k.awaitPods(namespace, metav1.ListOptions{LabelSelector: "app=" + name}, len(k.Hosts))
}

// Budget puts the pods of that name under a disruption budget of that name, and returns when it is in force.
func (k *Kubernetes) Budget(namespace, name string, minAvailable int32) {
	k.lab.t.Helper()
	ctx, budgets := context.Background(), k.Client.PolicyV1().PodDisruptionBudgets(namespace)
	_, err := budgets.Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector(name), MinAvailable: new(intstr.FromInt32(minAvailable))},
	}, metav1.CreateOptions{})
	k.lab.must(err)
	k.lab.must(await("budget "+name, func() error {
		budget, err := budgets.Get(ctx, name, metav1.GetOptions{})
		if err == nil && budget.Status.CurrentHealthy == 0 {
			return fmt.Errorf("it has seen no healthy pod: %v", budget.Status)
		}
		return err
	}))
}

// Pods returns the sorted names of a namespace's pods that are bound to a node.
func (k *Kubernetes) Pods(namespace string) []string {
	k.lab.t.Helper()
	pods, err := k.Client.CoreV1().Pods(namespace).List(context.Background(), metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	k.lab.must(err)
	return sortedNames(pods.Items, func(p corev1.Pod) string { return p.Name })
}

func (k *Kubernetes) namespace(name string) {
	k.lab.t.Helper()
	_, err := k.Client.CoreV1().Namespaces().Create(context.Background(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		k.lab.must(err)
	}
}

func (k *Kubernetes) awaitPods(namespace string, which metav1.ListOptions, want int) {
	k.lab.t.Helper()
	k.lab.must(await("pods "+which.LabelSelector+which.FieldSelector, func() error {
		pods, err := k.Client.CoreV1().Pods(namespace).List(context.Background(), which)
		if err != nil {
			return err
		}
		if ready := len(slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return !podReady(&p) })); ready < want {
			return fmt.Errorf("%d of %d are Ready", ready, want)
		}
		return nil
	}))
}

func podTemplate(app string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector(app).MatchLabels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: idleImage}}},
	}
}

func selector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}
