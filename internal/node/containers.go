package node

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

// container is what the decisions need to know of a Docker container.
type container struct {
	id      string
	name    string
	image   string
	program string // without its arguments
	running bool
	labels  map[string]string
	mounts  []mount
}

type mount struct {
	volume string // empty for a bind mount
	source string
	target string
}

// rules say which containers are the cluster's. The first that matches gives the rank.
var rules = []struct {
	rank    rank
	matches func(container) bool
}{
	{rankRestarters, container.isAgent},
	{rankRestarters, rkeService("kubelet")},
	{rankRestarters, rancherTool("cattle-node-cleanup", "share-mnt")},
	{rankPods, container.isPod},
	// The sidekick lends its volume to the others, and can only take it along once they are gone.
	{rankEtcd, rkeService("etcd", "service-sidekick")},
	{rankControlPlane, container.isRKE},
	{rankControlPlane, rancherTool(
		"etcd-rolling-snapshots", "etcd-snapshot-once", "etcd-remove-snapshot", "etcd-restore", "etcd-download-backup",
		"etcd-Serve-backup", "etcd-checksum-checker", "etcd-extract-statefile", "extract-statefile-configmap", "etcd-fix-perm",
		"kube-cleaner", "rke-log-cleaner", "rke-log-linker", "cert-deployer", "cert-fetcher", "cluster-state-deployer",
		"rke-bundle-cert", "file-deployer", "rke-selinux-checker", "rke-port-checker", "rke-etcd-port-listener",
		"rke-cp-port-listener", "rke-worker-port-listener",
	)},
}

// service is the part of RKE that a container is, whatever it was renamed to.
func (c container) service() string {
	return cmp.Or(c.labels["io.rancher.rke.container.name"], c.labels["io.cattle.process.name"])
}

func (c container) isRKE() bool { return c.service() != "" }

func (c container) isAgent() bool {
	return c.labels["io.cattle.agent"] == "true" || c.service() == "share-mnt"
}

func (c container) isPod() bool {
	kind := c.labels["io.kubernetes.docker.type"]
	return kind == "container" || kind == "podsandbox" ||
		c.labels["io.kubernetes.pod.name"] != "" && strings.HasPrefix(c.name, "k8s_")
}

func (c container) mountsAt(target string) bool {
	return slices.ContainsFunc(c.mounts, func(m mount) bool { return m.target == target })
}

// repository is the image's name without tag or digest, and with a slash before it.
func (c container) repository() string {
	name, _, _ := strings.Cut(c.image, "@")
	dir, base := path.Split("/" + name)
	base, _, _ = strings.Cut(base, ":")
	return dir + base
}

func rkeService(names ...string) func(container) bool {
	return func(c container) bool { return slices.Contains(names, c.service()) }
}

// rancherTool matches containers that RKE starts without a label. A private
// registry may hold rke-tools under any path.
func rancherTool(names ...string) func(container) bool {
	return func(c container) bool {
		dir, base := path.Split(c.repository())
		return slices.Contains(names, c.name) && (strings.HasSuffix(dir, "/rancher/") || base == "rke-tools")
	}
}

func (c container) rank() (r rank, clusters bool) {
	for _, rule := range rules {
		if rule.matches(c) {
			return rule.rank, true
		}
	}
	return 0, false
}

// doomed returns the cluster's containers in the order of their removal.
func doomed(all []container) []item {
	var items []item
	for _, c := range all {
		if r, ok := c.rank(); ok {
			items = append(items, item{Item: spec.Item{Kind: spec.ItemContainer, Name: c.name}, id: c.id, rank: r})
		}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.Name, b.Name)) })
	return items
}

var anonymousVolume = regexp.MustCompile(`^[0-9a-f]{64}$`)

// kept returns the containers and volumes that a purge leaves.
func kept(all []container, volumes []string) []item {
	var items []item
	byCluster, byOthers := map[string]bool{}, map[string]bool{}
	for _, c := range all {
		used := byCluster
		if _, ok := c.rank(); !ok {
			used = byOthers
			items = append(items, item{Item: spec.Item{Kind: spec.ItemContainer, Name: c.name}})
		}
		for _, m := range c.mounts {
			used[m.volume] = true
		}
	}
	for _, name := range volumes {
		if !anonymousVolume.MatchString(name) || !byCluster[name] || byOthers[name] {
			items = append(items, item{Item: spec.Item{Kind: spec.ItemVolume, Name: name}})
		}
	}
	return items
}
