package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	containers "github.com/docker/docker/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sundown/sundown/spec"
)

const stays rank = -1

func labelled(name string, pairs ...string) container {
	c := container{id: name, name: name, image: "example/app", labels: map[string]string{}, running: true}
	for pair := range slices.Chunk(pairs, 2) {
		c.labels[pair[0]] = pair[1]
	}
	return c
}

func rke(name string) container { return labelled(name, "io.rancher.rke.container.name", name) }

func fromImage(name, image string) container { return container{id: name, name: name, image: image} }

func (c container) with(mounts ...mount) container {
	c.mounts = mounts
	return c
}

var examples = []struct {
	container
	want rank
}{
	{rke("kubelet"), rankRestarters},
	{rke("share-mnt"), rankRestarters},
	{labelled("old-kubelet", "io.rancher.rke.container.name", "kubelet"), rankRestarters},
	{labelled("kubelet", "io.cattle.process.name", "kubelet"), rankRestarters},
	{labelled("eager_hopper", "io.cattle.agent", "true"), rankRestarters},
	{labelled("k8s_agent", "io.cattle.agent", "true", "io.kubernetes.docker.type", "container"), rankRestarters},
	{fromImage("cattle-node-cleanup", "rancher/rancher-agent:v2.6.5"), rankRestarters},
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

func TestOnlyEvidenceCondemnsAContainer(t *testing.T) {
	for _, example := range examples {
		got, ok := example.rank()
		if !ok {
			got = stays
		}
		assert.Equal(t, example.want, got, "%s from %s", example.name, example.image)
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
		var all []container
		var going, staying []string
		for _, i := range picks {
			c := examples[i].container
			c.id = fmt.Sprint(i)
			if all = append(all, c); examples[i].want == stays {
				staying = append(staying, c.name)
			} else {
				going = append(going, c.name)
			}
		}
		require.ElementsMatch(t, going, namesOf(doomed(all)))
		require.ElementsMatch(t, staying, namesOf(kept(all, nil)))
		require.True(t, slices.IsSortedFunc(doomed(all), func(a, b item) int { return cmp.Compare(a.rank, b.rank) }))
	})
}

func TestNoNameCondemnsAnUnlabelledContainerOfAnotherMaker(t *testing.T) {
	name := rapid.OneOf(rapid.String(), rapid.Map(rapid.IntRange(0, len(examples)-1), func(i int) string { return examples[i].name }))
	image := rapid.StringMatching(`(rancher\.example\.com/)?(my-?rancher|example)/(etcd|rke-tools-fork|rancher-agent)(:rancher)?`)
	forAll(rapid.Custom(func(t *rapid.T) container { return fromImage(name.Draw(t, "name"), image.Draw(t, "image")) }), func(c container) {
		require.Empty(t, doomed([]container{c}))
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
	all := []container{
		rke("kubelet").with(mount{volume: own}, mount{volume: shared}, mount{volume: "named"}),
		labelled("backup").with(mount{volume: shared}),
	}
	got := summarise(kept(all, []string{"named", loose, shared, own}), 3)
	assert.Equal(t, 4, got.Total)
	assert.Equal(t, []spec.Item{{Kind: "container", Name: "backup"}, {Kind: "volume", Name: shared}, {Kind: "volume", Name: loose}}, got.Sample)
}

func TestDescribeDropsArgumentsAndLinkNames(t *testing.T) {
	c := describe(containers.Summary{Names: []string{"/agent", "/web/link"}, Command: "run.sh --token secret"})
	assert.Equal(t, "agent", c.name)
	assert.NotContains(t, fmt.Sprintf("%+v", c), "secret")
}

func TestTheCAIsSoughtThroughRKEsOwnMountsFirst(t *testing.T) {
	prefixed := mount{source: "/opt/rke/etc/kubernetes", target: "/etc/kubernetes"}
	assert.Equal(t, []containerFile{
		{"kube-proxy", "/etc/kubernetes/ssl/kube-ca.pem"},
		{"etcd", "/host/etc/kubernetes/ssl/kube-ca.pem"},
		{"kubelet", "/etc/kubernetes/ssl/kube-ca.pem"},
		{"agent", "/etc/kubernetes/ssl/kube-ca.pem"},
	}, rkeCAFiles([]container{
		labelled("agent", "io.cattle.agent", "true").with(mount{source: "/etc/kubernetes", target: "/etc/kubernetes"}),
		labelled("bystander").with(prefixed),
		rke("kubelet").with(prefixed, mount{source: "/sys", target: "/sys"}),
		rke("kube-proxy").with(prefixed),
		rke("etcd").with(mount{source: "/opt/rke", target: "/host"}),
	}))
}
