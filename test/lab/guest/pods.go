package guest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Image holds busybox. Its own command waits for SIGTERM.
const Image = "lab.invalid/pause:latest"

// Pod returns a pod that runs a shell script, and then waits for SIGTERM, which ends it at once unless the script
// has set a trap of its own. Its name is also its label "app".
func Pod(name, script string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault, Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: name, Image: Image, ImagePullPolicy: corev1.PullNever,
			Command: []string{"sh", "-ec", "trap exit TERM\n" + script + "\nsleep 2147483647 & wait"},
		}}},
	}
}

// WebPod returns a pod that answers HTTP with its name, on its port 80 and on that port of its host.
// Its page lies in a subPath mount.
func WebPod(name string, hostPort int32) *corev1.Pod {
	pod := Pod(name, "echo "+name+" >/www/index.html; httpd -h /www")
	pod.Spec.Volumes = []corev1.Volume{{Name: "site", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "site", MountPath: "/www", SubPath: "pages"}}
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: hostPort}}
	return pod
}

// Run starts the pods on the guest, and waits until they and kube-proxy run.
func (c *Cluster) Run(g *Guest, pods ...*corev1.Pod) {
	c.t.Helper()
	ctx := context.Background()
	for _, pod := range pods {
		pod.Spec.NodeName = g.Name
		c.awaitOn(g, "the admission of "+pod.Name, func() error { // a new cluster has no service account yet
			_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
			return err
		})
	}
	c.awaitOn(g, "the pods", func() error {
		all, err := c.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + g.Name})
		if err != nil {
			return err
		}
		err = fmt.Errorf("%s has no kube-proxy", g.Name)
		for _, pod := range all.Items {
			if pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("%s is %s: %v", pod.Name, pod.Status.Phase, pod.Status.ContainerStatuses)
			}
			if strings.HasPrefix(pod.Name, "kube-proxy-") {
				err = nil
			}
		}
		return err
	})
}

// Expose gives a WebPod a Service with that node port, and waits until kube-proxy serves it on the guest.
func (c *Cluster) Expose(g *Guest, name string, nodePort int32) {
	c.t.Helper()
	_, err := c.Client.CoreV1().Services(metav1.NamespaceDefault).Create(context.Background(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeNodePort, Selector: map[string]string{"app": name},
			Ports: []corev1.ServicePort{{Port: 80, NodePort: nodePort}},
		},
	}, metav1.CreateOptions{})
	c.must(err)
	c.AwaitPage(g, nodePort, name)
}

// AwaitPage waits until that WebPod answers on a port of the guest.
func (c *Cluster) AwaitPage(g *Guest, port int32, name string) {
	c.t.Helper()
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	url := fmt.Sprintf("http://%s:%d", g.Address, port)
	c.awaitOn(g, url, func() error {
		response, err := client.Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if err == nil && string(page) != name+"\n" {
			return fmt.Errorf("the answer is %q", page)
		}
		return err
	})
}
