package chaos_test

import (
	"regexp"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/fakerancher"
)

// A snapshot is the world as its own programs tell it, without the names and ids that differ between lanes.
type snapshot struct {
	Containers, Volumes           map[string][]string
	Nodes, Cordoned, Pods, Claims []string
	Services, PersistentVolumes   []string
	Etcd, NodePools               []string
	Rancher                       map[string]fakerancher.State
	RancherNodes                  []string
	State                         map[string]standing
	Cloud                         map[string]int
}

var generated = regexp.MustCompile(`(-agent)-\w+-[a-z0-9]+|_[0-9a-f-]{36}_0$`)

func (r *run) look() snapshot {
	k := r.Kubernetes
	s := snapshot{
		Containers: map[string][]string{}, Volumes: map[string][]string{}, State: r.state(),
		Nodes: k.Nodes(), Cordoned: k.Cordoned(), Pods: k.Pods(shop), Claims: k.Claims(shop),
		Rancher:      map[string]fakerancher.State{"own": r.Rancher.Cluster.State(), "neighbour": r.neighbour.State(), "local": r.Rancher.Local().State()},
		RancherNodes: r.Rancher.Cluster.Nodes(), Cloud: r.cloud.read(),
	}
	for _, h := range r.Hosts {
		for _, name := range h.Containers() {
			s.Containers[h.Name] = append(s.Containers[h.Name], generated.ReplaceAllString(name, "$1"))
		}
		s.Volumes[h.Name] = h.Volumes()
	}
	services, err := k.Client.CoreV1().Services(shop).List(r.t.Context(), metav1.ListOptions{})
	require.NoError(r.t, err)
	for _, service := range services.Items {
		s.Services = append(s.Services, service.Name)
	}
	volumes, err := k.Client.CoreV1().PersistentVolumes().List(r.t.Context(), metav1.ListOptions{})
	require.NoError(r.t, err)
	for _, volume := range volumes.Items {
		s.PersistentVolumes = append(s.PersistentVolumes, volume.Name)
	}
	pools, err := r.nodePools.List(r.t.Context(), metav1.ListOptions{})
	require.NoError(r.t, err)
	for _, pool := range pools.Items {
		s.NodePools = append(s.NodePools, pool.GetName())
	}
	if r.etcd != nil {
		s.Etcd = r.etcd.Members()
	}
	return s
}

// bystanders returns the id of the bystander on each host where it runs.
func (r *run) bystanders() []string {
	var ids []string
	for _, h := range r.Hosts {
		if c, err := h.Docker().ContainerInspect(r.t.Context(), bystander); err == nil && c.State.Running {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// checkOrder runs before each request is served. A host's first removal must find it drained and out of its cluster.
func (r *run) checkOrder(seen request, h *lab.Host) {
	if seen != (request{docker, true}) || r.etcd != nil && h == r.Hosts[0] {
		return
	}
	assert.NotContains(r.t, r.Kubernetes.Pods(shop), podOn(h), "%s is purged before it is drained", h.Name)
	assert.Contains(r.t, r.cloud.read(), "hook for "+h.Name, "%s is purged before its hook ran", h.Name)
	assert.True(r.t, !r.Rancher.Cluster.Exists() || !slices.Contains(r.Kubernetes.Nodes(), h.Name), "%s is purged while it is in the cluster", h.Name)
}

// powerOff is the end of a machine, which must find its host clean.
func (r *run) powerOff(name string) {
	for _, h := range r.Hosts {
		if h.Name == name {
			assert.Equal(r.t, []string{bystander}, h.Containers(), "%s is destroyed before it is clean", name)
			r.darken(h)
		}
	}
}
