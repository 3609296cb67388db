package host

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/spec"
)

const stays rank = -1

func labelled(name string, pairs ...string) docker.Container {
	c := docker.Container{ID: name, Name: name, Image: "example/app", Labels: map[string]string{}, Running: true}
	for pair := range slices.Chunk(pairs, 2) {
		c.Labels[pair[0]] = pair[1]
	}
	return c
}

func rke(name string) docker.Container { return labelled(name, "io.rancher.rke.container.name", name) }

func fromImage(name, image string) docker.Container {
	return docker.Container{ID: name, Name: name, Image: image}
}

func with(c docker.Container, mounts ...docker.Mount) docker.Container {
	c.Mounts = mounts
	return c
}

var examples = []struct {
	docker.Container
	want rank
}{
	{rke("kubelet"), rankKubelet},
	{rke("share-mnt"), rankKubelet},
	{labelled("old-kubelet", "io.rancher.rke.container.name", "kubelet"), rankKubelet},
	{labelled("kubelet", "io.cattle.process.name", "kubelet"), rankKubelet},
	{labelled("eager_hopper", "io.cattle.agent", "true"), rankKubelet},
	{labelled("k8s_agent", "io.cattle.agent", "true", "io.kubernetes.docker.type", "container"), rankKubelet},
	{fromImage("cattle-node-cleanup", "rancher/rancher-agent:v2.6.5"), rankKubelet},
	{labelled("k8s_POD_web", "io.kubernetes.docker.type", "podsandbox"), rankPods},
	{labelled("k8s_app_web", "io.kubernetes.pod.name", "web"), rankPods},
	{rke("kube-apiserver"), rankControlPlane},
	{rke("nginx-proxy"), rankControlPlane},
	{fromImage("etcd-rolling-snapshots", "registry.example.com:5000/rancher/rke-tools:v0.1.80"), rankControlPlane},
	{fromImage("etcd-Serve-backup", "registry.example.com/mirror/rke-tools@sha256:ab"), rankControlPlane},
	{rke("etcd"), rankEtcd},
	{rke("service-sidekick"), rankEtcd},

	{fromImage("etcd", "rancher/mirrored-coreos-etcd:v3.5.3"), stays},
	{fromImage("nginx-proxy", "nginx"), stays},
	{fromImage("k8s_notes", "example/notes"), stays},
	{fromImage("file-deployer", "notrancher/deployer"), stays},
	{fromImage("file-deployer-2", "rancher/rke-tools"), stays},
	{fromImage("rancher", "rancher/rancher:v2.6.5"), stays},
	{labelled("monitor", "io.cattle.agent", "false"), stays},
	{labelled("debug", "io.kubernetes.pod.name", "web"), stays},
}

func TestAContainerIsRemovedOnlyByLabelOrImage(t *testing.T) {
	for _, example := range examples {
		got, ok := rankOf(example.Container)
		if !ok {
			got = stays
		}
		assert.Equal(t, example.want, got, "%s from %s", example.Name, example.Image)
	}
}

// forAll checks a property on generated values, the same ones in every run.
func forAll[T any](generator *rapid.Generator[T], check func(T)) {
	for seed := range 300 {
		check(generator.Example(seed))
	}
}

func TestEveryContainerEitherGoesInOrderOrIsKept(t *testing.T) {
	forAll(rapid.SliceOfDistinct(rapid.IntRange(0, len(examples)-1), rapid.ID), func(picks []int) {
		var all []docker.Container
		var going, staying []string
		for _, i := range picks {
			c := examples[i].Container
			c.ID = fmt.Sprint(i)
			if all = append(all, c); examples[i].want == stays {
				staying = append(staying, c.Name)
			} else {
				going = append(going, c.Name)
			}
		}
		require.ElementsMatch(t, going, namesOf(containersToRemove(all)))
		require.ElementsMatch(t, staying, namesOf(keptContainersAndVolumes(all, nil)))
		require.True(t, slices.IsSortedFunc(containersToRemove(all), func(a, b item) int { return cmp.Compare(a.rank, b.rank) }))
	})
}

func TestANameAloneDoesNotGetAContainerRemoved(t *testing.T) {
	name := rapid.OneOf(rapid.String(), rapid.Map(rapid.IntRange(0, len(examples)-1), func(i int) string { return examples[i].Name }))
	image := rapid.StringMatching(`(rancher\.example\.com/)?(my-?rancher|example)/(etcd|rke-tools-fork|rancher-agent)(:rancher)?`)
	forAll(rapid.Custom(func(t *rapid.T) docker.Container { return fromImage(name.Draw(t, "name"), image.Draw(t, "image")) }), func(c docker.Container) {
		require.Empty(t, containersToRemove([]docker.Container{c}))
	})
}

func namesOf(items []item) []string {
	var all []string
	for _, it := range items {
		all = append(all, it.Name)
	}
	return all
}

func TestOnlyTheClustersOwnAnonymousVolumesAreNotKept(t *testing.T) {
	own, shared, loose := strings.Repeat("a", 64), strings.Repeat("b", 64), strings.Repeat("c", 64)
	all := []docker.Container{
		with(rke("kubelet"), docker.Mount{Volume: own}, docker.Mount{Volume: shared}, docker.Mount{Volume: "named"}),
		with(labelled("backup"), docker.Mount{Volume: shared}),
	}
	got := summarise(keptContainersAndVolumes(all, []string{"named", loose, shared, own}), 3)
	assert.Equal(t, 4, got.Total)
	assert.Equal(t, []spec.Item{{Kind: "container", Name: "backup"}, {Kind: "volume", Name: shared}, {Kind: "volume", Name: loose}}, got.Sample)
}

func TestTheCAIsSoughtThroughRKEsOwnMountsFirst(t *testing.T) {
	prefixed := docker.Mount{Source: "/opt/rke/etc/kubernetes", Target: "/etc/kubernetes"}
	assert.Equal(t, []containerFile{
		{"kube-proxy", "/etc/kubernetes/ssl/kube-ca.pem"},
		{"etcd", "/host/etc/kubernetes/ssl/kube-ca.pem"},
		{"kubelet", "/etc/kubernetes/ssl/kube-ca.pem"},
		{"agent", "/etc/kubernetes/ssl/kube-ca.pem"},
	}, rkeCAFiles([]docker.Container{
		with(labelled("agent", "io.cattle.agent", "true"), docker.Mount{Source: "/etc/kubernetes", Target: "/etc/kubernetes"}),
		with(labelled("bystander"), prefixed),
		with(rke("kubelet"), prefixed, docker.Mount{Source: "/sys", Target: "/sys"}),
		with(rke("kube-proxy"), prefixed),
		with(rke("etcd"), docker.Mount{Source: "/opt/rke", Target: "/host"}),
	}))
}
