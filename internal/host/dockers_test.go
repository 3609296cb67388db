package host

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

func TestDockerIsDemandedWhereTheClusterUsesIt(t *testing.T) {
	stopped, absent := spec.Problem{Code: spec.CodeDockerStopped}, spec.Problem{Code: spec.CodeDockerAbsent}
	const rkeFiles, k3sFiles = "/etc/kubernetes/ssl", "/etc/rancher/k3s"
	host := func(config string, paths ...string) *scanResult {
		f := inventoried(remote.Records{"text": {k3sFiles + "/config.yaml": config}}, paths...)
		f.readSettings()
		return f
	}
	rke1 := host("")
	rke1.pin.Layout.Distributions = []string{distro.RKE1.Name}
	assert.True(t, rke1.demandsDocker(scanOptions{}, stopped))
	assert.False(t, rke1.demandsDocker(scanOptions{}, absent), "files alone, on a host that has no Docker any more")
	assert.True(t, host("docker: true", k3sFiles).demandsDocker(scanOptions{}, absent))
	assert.True(t, host("").demandsDocker(scanOptions{socket: docker.DefaultSocket}, absent))
	assert.True(t, host("").demandsDocker(scanOptions{pin: facts.Pin{Layout: facts.Layout{Docker: true}}}, absent))
	assert.False(t, host("", k3sFiles, rkeFiles).demandsDocker(scanOptions{}, stopped), "an earlier cluster's files")
}

func TestSignsOfASecondDocker(t *testing.T) {
	const snap = "/var/snap/docker/common/var-lib-docker"
	usual := map[string]string{"dockerd": "", "usual-socket": ""}
	for name, test := range map[string]struct {
		answer remote.Records
		own    string
		want   bool
	}{
		"one that is starting a child":     {remote.Records{"docker": usual, "dockerd": {"7": "1", "9": "7"}}, "", false},
		"two that run":                     {remote.Records{"docker": usual, "dockerd": {"7": "1", "9": "1"}}, "", true},
		"a second unit":                    {remote.Records{"docker": usual, "dockerunit": {"/etc/systemd/system/docker-ci.service": ""}}, "", true},
		"the copy that a move left":        {remote.Records{"docker": usual, "dataroot": {distro.DockerRoot: distro.DockerRoot}}, "/srv/docker", false},
		"the snap alone":                   {remote.Records{"dataroot": {snap: snap, distro.DockerRoot: distro.DockerRoot}}, snap, false},
		"the snap beside a package's":      {remote.Records{"docker": usual, "dataroot": {snap: snap, distro.DockerRoot: distro.DockerRoot}}, snap, true},
		"a stopped one beside a named one": {remote.Records{"docker": {"dockerd": ""}, "dataroot": {distro.DockerRoot: distro.DockerRoot}}, "/srv/docker", true},
	} {
		f := &scanResult{inventory: inventory{test.answer}, docker: &docker.Client{}}
		assert.Equal(t, test.want, f.otherDocker(test.own) != "", name)
	}
}

func TestTheCopyThatDockerLeftCountsUnlessItIsSeenToHaveMoved(t *testing.T) {
	f := &scanResult{inventory: inventory{remote.Records{"docker": {"dockerd": ""}, "dataroot": {distro.DockerRoot: distro.DockerRoot}}}}
	f.stores.Records = remote.Records{"dockerconfig": {"/etc/docker/daemon.json": `{"data-root": "/srv/docker"}`}}
	assert.Equal(t, []string{"/srv/docker", distro.DockerRoot}, f.nextSearch("").roots)
	f.stores.Records["dockerd"] = map[string]string{"7": "1"}
	f.stores.Records["dockerfiles"] = map[string]string{"7": "lrwx------ 1 root root 64 Jan  1 00:00 9 -> /srv/docker/volumes/metadata.db"}
	assert.Equal(t, []string{"/srv/docker"}, f.nextSearch("").roots)
}

func TestAStoreThatCannotBeReadProvesNothing(t *testing.T) {
	for want, answer := range map[string]remote.Records{
		"is damaged":     {"store": {distro.DockerRoot: "{\"ID\":\"a\"}\n{\"ID\":"}},
		"cannot be read": {"unreadstore": {distro.DockerRoot: ""}},
		"no telling":     {"dockerd": {"7": "1"}},
	} {
		f := &scanResult{search: &dockerSearch{roots: []string{distro.DockerRoot}}, stores: inventory{answer}}
		assert.Contains(t, f.readStores(), want)
	}
}

func TestAStoppedRancherServerInADockerThatIsOffIsSeen(t *testing.T) {
	f := &scanResult{search: &dockerSearch{}, stores: inventory{remote.Records{
		"store": {distro.DockerRoot: `{"ID":"a","Name":"/ui","Config":{"Image":"rancher/rancher:v2.11.0"}}`},
	}}}
	assert.Empty(t, f.readStores())
	assert.Equal(t, "the container ui", f.rancherServer())
}
