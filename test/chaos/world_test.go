package chaos_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
	Etcd, NodePools, Rescued      []string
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
	pools, err := r.karpenter.NodePools.List(r.t.Context(), metav1.ListOptions{})
	require.NoError(r.t, err)
	for _, pool := range pools.Items {
		s.NodePools = append(s.NodePools, pool.GetName())
	}
	if r.etcd != nil {
		s.Etcd = r.etcd.Members()
	}
	s.Rescued = r.rescued()
	return s
}

// rescued returns the checksum and the name of each file in a host's folder of copies.
func (r *run) rescued() (files []string) {
	folders, err := filepath.Glob(filepath.Join(r.shell.Home, "backups/*/node*"))
	require.NoError(r.t, err)
	for _, folder := range folders {
		require.NoError(r.t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			files = append(files, fmt.Sprintf("%x %s", sha256.Sum256(content), strings.TrimPrefix(path, filepath.Dir(folder))))
			return err
		}))
	}
	return files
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
	assert.True(r.t, r.spec.Rescue == nil || len(r.rescued()) > 0, "%s is purged before the snapshot is copied", h.Name)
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
