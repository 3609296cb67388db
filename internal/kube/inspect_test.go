package kube

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func inspectIdentifies(t *testing.T, w *world) {
	found, err := w.client(t, func(r *http.Request) {
		assert.True(t, r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews"), "%s %s", r.Method, r.URL)
	}).Inspect(t.Context(), true)
	require.NoError(t, err)

	want := facts.Kubernetes{UID: w.uid, CAs: facts.ParseCAs([]byte(w.CA.PEM)), Controllers: &facts.Controllers{}}
	want.Endpoint = facts.Endpoint{Server: strings.TrimPrefix(w.Config.Host, "https://"), CA: want.CAs[0]}
	for _, h := range w.Hosts {
		member := w.member(t, h.Name)
		member.Addresses, member.Docker = []string{h.Address, h.Name}, true
		if member.Ready = true; h == w.a {
			member.Etcd, member.ControlPlane, member.Installer = true, true, facts.ByRKE
		}
		want.Members = append(want.Members, member)
	}
	assert.Equal(t, want, found)
}

func image(name string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = name }
}

func inspectFindsRancher(t *testing.T, w *world) {
	runsRancher := func() bool {
		found, err := w.client(t).Inspect(t.Context(), false)
		require.NoError(t, err)
		return found.RunsRancher
	}
	w.Pod("cattle-system", "cattle-cluster-agent", w.a, image("rancher/rancher-agent:v2.7.9"))
	assert.False(t, runsRancher())

	w.Pod("cattle-system", "my-release-rancher", w.a, image("mirror.example.com:5000/rancher/rancher:v2.7.9"))
	assert.True(t, runsRancher())

	require.NoError(t, w.Client.CoreV1().Pods("cattle-system").Delete(t.Context(), "my-release-rancher", atOnce))
	w.Deployment("cattle-system", "rancher", w.a)
	assert.True(t, runsRancher())
}

func badCredentials(t *testing.T, w *world) {
	expired := rest.CopyConfig(w.Config)
	expired.BearerToken = "no-longer-valid"
	_, err := mustNew(t, expired).Inspect(t.Context(), true)
	assert.Contains(t, requireProblem(t, err, spec.CodeKubernetesDenied).Fix, "renew the credentials")

	otherCA := rest.CopyConfig(w.Config)
	otherCA.CAData = []byte(w.lab.NewCA().PEM)
	_, err = mustNew(t, otherCA).Inspect(t.Context(), true)
	assert.Contains(t, requireProblem(t, err, spec.CodeKubernetesConfig).Message, "certificate")
}

func TestTheBestAddressForSSHComesFirst(t *testing.T) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker", Annotations: map[string]string{"rke.cattle.io/external-ip": "203.0.113.1"}},
		Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeHostName, Address: "worker"},
			{Type: corev1.NodeInternalDNS, Address: "worker.example.com"},
			{Type: corev1.NodeInternalIP, Address: "192.0.2.1"},
			{Type: corev1.NodeExternalIP, Address: "198.51.100.1"},
		}},
	}
	assert.Equal(t, []string{"203.0.113.1", "198.51.100.1", "192.0.2.1", "worker.example.com", "worker"}, addressesOf(node))
}
