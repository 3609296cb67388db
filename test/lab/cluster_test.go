package lab_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// apiAnswers asks in plain HTTP, which a TLS server answers with an error page.
func apiAnswers(h *lab.Host) bool {
	return strings.Contains(h.Run("busybox wget -qO- http://127.0.0.1:6443 2>&1 || true"), "400")
}

func podContainers(h *lab.Host) []string {
	return slices.DeleteFunc(h.Running(), func(name string) bool { return !strings.HasPrefix(name, "k8s_app_web") })
}

func TestPodsFollowTheAPIServerAndOutliveIt(t *testing.T) {
	t.Parallel()
	for _, version := range []lab.Version{lab.Kubernetes123, lab.Kubernetes134} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			l := lab.New(t)
			h := l.Host()
			k := l.Kubernetes([]*lab.Host{h}, lab.KubernetesOptions{Version: version})
			k.Deployment("shop", "web", h)
			k.Budget("shop", "web", 1)
			first := podContainers(h)
			require.Len(t, first, 1)

			pod := k.Pods("shop")[0]
			require.NoError(t, k.Client.CoreV1().Pods("shop").Delete(t.Context(), pod, metav1.DeleteOptions{}))
			operator.Eventually(t, "the pod is replaced", func() bool {
				now := podContainers(h)
				return len(now) == 1 && now[0] != first[0] && !slices.Contains(k.Pods("shop"), pod)
			})

			assert.True(t, apiAnswers(h))
			k.StopAPIServer()
			assert.False(t, apiAnswers(h))
			h.Remove(podContainers(h)...)
			operator.Eventually(t, "the pod's container is back", func() bool { return len(podContainers(h)) == 1 })
		})
	}
}

func TestClusterIsWiredTogether(t *testing.T) {
	t.Parallel()
	c := lab.New(t).Cluster(2, lab.ClusterOptions{})
	k, worker := c.Kubernetes, c.Hosts[1]

	written, err := spec.Load(c.SpecFile)
	require.NoError(t, err)
	assert.Equal(t, worker.Address, written.Nodes[1].Address)

	published, err := k.Client.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "kube-root-ca.crt", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, strings.TrimSpace(published.Data["ca.crt"]), worker.Run("cat /etc/kubernetes/ssl/kube-ca.pem"))

	config, err := clientcmd.BuildConfigFromFlags("", k.KubeconfigFor("viewer",
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"list"}}))
	require.NoError(t, err)
	viewer := kubernetes.NewForConfigOrDie(config).CoreV1()
	operator.Eventually(t, "the viewer may list nodes", func() bool {
		_, err := viewer.Nodes().List(t.Context(), metav1.ListOptions{})
		return err == nil
	})
	_, err = viewer.Pods("").List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), err)

	k.DaemonSet("shop", "web")
	assert.True(t, apiAnswers(worker))
	worker.Remove("nginx-proxy")
	assert.False(t, apiAnswers(worker))
	k.KillKubelet(worker)
	node, err := k.Client.CoreV1().Nodes().Get(t.Context(), worker.Name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, "Unknown", node.Status.Conditions[0].Status)

	proxy := kubernetes.NewForConfigOrDie(&rest.Config{
		Host: c.Rancher.URL + "/k8s/clusters/" + c.Rancher.Cluster.ID, BearerToken: c.Rancher.Token,
		TLSClientConfig: rest.TLSClientConfig{CAFile: c.Rancher.CAFile},
	})
	proxyWorks := func() bool {
		_, err := proxy.Discovery().ServerVersion()
		return err == nil
	}
	assert.True(t, proxyWorks())
	require.NoError(t, k.Client.AppsV1().Deployments("cattle-system").Delete(t.Context(), "cattle-cluster-agent", metav1.DeleteOptions{}))
	operator.Eventually(t, "the proxy is cut with its agent", func() bool { return !proxyWorks() })
}

func TestDestroyingAMachineStopsItsHost(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]lab.MachinesOptions{"terraform": {}, "tofu with a backend": {OpenTofu: true, HTTPBackend: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := lab.New(t)
			hosts := l.Hosts(2)
			m := l.Machines(hosts, options)
			wasUp := make(chan bool, len(hosts))
			m.OnDestroy(func(h *lab.Host) { wasUp <- h.Up() })

			m.Run("destroy", "-auto-approve", "-target=module.nodes.terraform_data.vm[1]")
			assert.True(t, hosts[0].Up())
			assert.False(t, hosts[1].Up())
			require.Len(t, wasUp, 1)
			assert.True(t, <-wasUp)
			assert.Equal(t, []string{"module.nodes.terraform_data.vm[0]", "terraform_data.bystander", "terraform_data.cluster"}, m.Addresses())
		})
	}
}
