package kube

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func resolveSamples(_ context.Context, name string) []string {
	return map[string][]string{
		"first.example.com": {"192.0.2.1", "127.0.1.1"}, "both.example.com": {"192.0.2.1", "192.0.2.2"}, "lb.example.com": {"192.0.2.100"},
	}[name]
}

func kubeconfigFor(server string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Config\nclusters:\n- name: \"\"\n  cluster:\n    server: https://%s\n", server)
}

func leavingEndpoint(t *testing.T, w *world) {
	first := facts.Member{Name: "cp-1", Addresses: []string{"192.0.2.1", "2001:db8::1", "cp-1"}, ControlPlane: true, Installer: facts.ByKubeadm}
	check := func(namespace, name, key, text string) ([]string, error) {
		configMaps := w.Client.CoreV1().ConfigMaps(namespace)
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{key: text}}, metav1.CreateOptions{})
		require.NoError(t, err)
		defer func() { require.NoError(t, configMaps.Delete(t.Context(), name, metav1.DeleteOptions{})) }()
		return w.client(t).CheckEndpoint(t.Context(), []facts.Member{first}, resolveSamples)
	}
	for server, refused := range map[string]bool{
		"192.0.2.1:6443": true, "[2001:DB8:0::1]:6443": true, "CP-1": true, "first.example.com:6443": true,
		"192.0.2.2:6443": false, "lb.example.com:6443": false, "both.example.com:6443": false, "127.0.0.1:6443": false,
	} {
		notes, err := check("kube-public", "cluster-info", "kubeconfig", kubeconfigFor(server))
		assert.Empty(t, notes, server)
		if !refused {
			assert.NoError(t, err, server)
			continue
		}
		problem := requireProblem(t, err, spec.CodeQuorum)
		assert.Equal(t, "cp-1", problem.Node)
		assert.Contains(t, problem.Message, "kube-public/cluster-info")
	}
	_, err := check("kube-system", "kubeadm-config", "ClusterConfiguration", "kind: ClusterConfiguration\ncontrolPlaneEndpoint: 192.0.2.1:6443\n")
	assert.Contains(t, requireProblem(t, err, spec.CodeQuorum).Message, "kube-system/kubeadm-config")
	notes, err := check("kube-public", "cluster-info", "kubeconfig", kubeconfigFor("unknown.example.com"))
	require.NoError(t, err)
	assert.Regexp(t, "unknown.example.com, a name that could not be looked up", notes)

	first.Installer = facts.ByK0s
	_, err = check("kube-system", "kube-proxy", "kubeconfig.conf", kubeconfigFor("192.0.2.1:6443"))
	assert.Contains(t, requireProblem(t, err, spec.CodeQuorum).Message, "kube-system/kube-proxy")

	older := w.clientWith(t, "older-role", readRBAC(t).roles[0].Rules...)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err = older.CheckEndpoint(t.Context(), []facts.Member{first}, resolveSamples)
		assert.ErrorContains(c, err, "may not: get configmaps/cluster-info in kube-public")
	}, time.Minute, 20*time.Millisecond)
	_, err = older.CheckEndpoint(t.Context(), []facts.Member{{Name: "worker"}}, resolveSamples)
	assert.NoError(t, err, "a worker leaves without those rights")
}

func leavingRegistrationAddress(t *testing.T, w *world) {
	first := w.register(t, newNode("s1", "192.0.2.1", "v1.34.3+k3s1", "control-plane", "etcd"))
	for name, annotations := range map[string]map[string]string{
		"by-flag":     {"k3s.io/node-args": `["server","--server","https://192.0.2.1:6443"]`},
		"by-variable": {"k3s.io/node-args": `["agent"]`, "k3s.io/node-env": `{"K3S_URL":"https://192.0.2.1:6443"}`},
		"balanced":    {"k3s.io/node-env": `{"K3S_URL":"https://lb.example.com:6443"}`},
	} {
		node := newNode(name, "192.0.2.9", "v1.34.3+k3s1")
		node.Annotations = annotations
		w.register(t, node)
	}
	notes, err := w.client(t).CheckEndpoint(t.Context(), []facts.Member{first}, resolveSamples)
	require.NoError(t, err)
	require.Len(t, notes, 1)
	assert.Regexp(t, "^by-flag, by-variable joined through 192.0.2.1, which is node s1", notes[0])
}
