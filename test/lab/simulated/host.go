package simulated

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
)

// Bystander is the one container on each host that is not the cluster's.
const Bystander = "postgres"

// MaxPods is the most that a kubelet takes by default.
const MaxPods = 110

// Host is one node.
type Host struct {
	Name, Address string
	// Stuck makes its Docker forbid the removal of any container that exists.
	Stuck atomic.Bool
	// ReadOnly makes its Docker forbid every removal, which preflight notices.
	ReadOnly atomic.Bool
	// Logins counts the SSH connections that it has accepted.
	Logins atomic.Int32

	requests *requestCounter

	mu         sync.Mutex
	cordoned   bool
	pods       []string
	containers map[string]container
}

type container struct {
	name   string
	labels map[string]string
}

var podLabels = map[string]string{"io.kubernetes.docker.type": "container"}

// newHost has no kubelet at work, so an evicted pod's container stays for the purge.
func newHost(name string, i, pods int) *Host {
	h := &Host{
		Name:       name,
		Address:    fmt.Sprintf("127.1.%d.%d", i/250, i%250+1),
		containers: map[string]container{},
	}
	h.addContainer(Bystander, nil)
	h.addRKEContainers("kubelet")
	for j := range pods {
		pod := fmt.Sprintf("storefront-%.10s-%d-%d", digest(h.Name), i, j)
		h.pods = append(h.pods, pod)
		h.addContainer(fmt.Sprintf("k8s_server_%s_%s_%s_0", pod, namespace, uid(pod)), podLabels)
	}
	return h
}

func (h *Host) addContainer(name string, labels map[string]string) {
	h.containers[digest(h.Name+name)] = container{name, labels}
}

func (h *Host) addRKEContainers(names ...string) {
	for _, name := range names {
		h.addContainer(name, map[string]string{"io.rancher.rke.container.name": name})
	}
}

// Cordoned reports whether the API server has the node as unschedulable.
func (h *Host) Cordoned() bool { return h.node().Spec.Unschedulable }

// Containers returns the names of those that are left, sorted.
func (h *Host) Containers() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var names []string
	for c := range maps.Values(h.containers) {
		names = append(names, c.name)
	}
	slices.Sort(names)
	return names
}

// Pods returns the names of those that the API server has on this node.
func (h *Host) Pods() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.pods)
}

// RequireGone requires that the hosts have no pod left, and no container but the bystander.
func RequireGone(t require.TestingT, hosts []*Host) {
	for _, h := range hosts {
		require.Empty(t, h.Pods(), h.Name)
		require.Equal(t, []string{Bystander}, h.Containers(), h.Name)
	}
}

// Ids are digests, so that they compress no better than real ones.
func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func uid(name string) string { return digest(name)[:36] }
