package distro

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAConfigurationIsFollowedWhereverItWasMoved(t *testing.T) {
	for _, test := range []struct {
		d    *Distribution
		text string
		want []string
	}{
		{k3s, "ExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'-c' \\\n\t'/srv/my k3s' \\\n", []string{"/srv/my k3s"}},
		{k3s, "ExecStart=/usr/local/bin/k3s agent \"--config=/srv/my k3s\"\r\n", []string{"/srv/my k3s"}},
		{k3s, "ExecStart=/usr/local/bin/k3s server --config /etc/rancher/k3s/config.yaml\nEnvironmentFile=-/etc/default/%N\n", nil},
		{k3s, "K3S_CONFIG_FILE=''\n#K3S_CONFIG_FILE=/old\n", nil},
		{rke2, "Environment=\"RKE2_CONFIG_FILE=/srv/rke2.yaml\" A=b\n", []string{"/srv/rke2.yaml"}},
		{rke2, "ExecStart=/usr/local/bin/rke2 server\nExecStopPost=-/bin/sh -c \"systemd-cgls /system.slice/%n\"\n", nil},
		{Kubeadm, `Environment="KUBELET_CONFIG_ARGS=--kubeconfig=/a --config=/var/lib/kubelet/config.yaml"`, nil},
		{Kubeadm, `KUBELET_EXTRA_ARGS="--config=/srv/kubelet --config-dir=/srv/kubelet.d/ --v=2"`, []string{"/srv/kubelet", "/srv/kubelet.d"}},
	} {
		found, err := MovedConfigs(test.d, "unit", test.text)
		require.NoError(t, err, test.text)
		var paths []string
		for _, moved := range found {
			paths = append(paths, moved.Value)
		}
		assert.Equal(t, test.want, paths, test.text)
	}
	for _, value := range []string{"https://config.example.com", "k3s.yaml", "${CONFIG}", "/srv/%H.yaml"} {
		_, err := MovedConfigs(k3s, "unit", "ExecStart=/usr/local/bin/k3s server --config "+value)
		assert.Error(t, err, value)
	}
}

func TestAMovedConfigurationIsYAMLWhateverItsName(t *testing.T) {
	for _, text := range []string{"\ufeff# ours\r\n\r\ndata-dir: /data/k3s\r\n", "---\ndata-dir: /data/k3s", `{"data-dir": "/data/k3s"}`} {
		found, err := ReadSettings(k3s, "/srv/node.conf", text)
		require.NoError(t, err)
		require.Len(t, found, 1, text)
		assert.Equal(t, "/data/k3s", found[0].Value)
	}
}

func TestAKubeletOnDockerIsRecognised(t *testing.T) {
	for text, want := range map[string]bool{
		"ExecStart=/usr/local/bin/k3s \\\n server \\\n\t'--docker' \\\n": true,
		"ExecStart=/usr/local/bin/k3s server --docker=false":             false,
		"#ExecStart=/usr/local/bin/k3s server --docker":                  false,
		"docker: true\n":     true,
		"docker: \"true\"\n": true,
		"docker: false\n":    false,
		"containerRuntimeEndpoint: unix:///var/run/cri-dockerd.sock":                       true,
		`ARGS="--container-runtime-endpoint=unix:///var/run/dockershim.sock"`:              true,
		`ARGS="--container-runtime=docker"`:                                                true,
		`ARGS="--container-runtime=remote --docker-endpoint=unix:///var/run/docker.sock "`: false,
	} {
		assert.Equal(t, want, RunsOnDocker(k3s, "file", text), text)
	}
}

func TestDockersDataRootIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string][]string{
		"\ufeff{\r\n \"data-root\" :\r\n \"\\/srv\\/my docker/\",\r\n}": {"/srv/my docker"},
		`{"graph": "/srv/old", "data-root": ""}`:                        {"/srv/old"},
		"ExecStart=/usr/bin/dockerd \\\n  --data-root /srv/a -H fd://":  {"/srv/a"},
		"DOCKER_OPTS=\"-g /srv/b\"\n#DOCKER_OPTS=\"--graph=/srv/c\"":    {"/srv/b"},
		"ExecStart=/usr/bin/dockerd -H fd:// $DOCKER_OPTS":              nil,
	} {
		roots, _ := ReadDockerConfig(text)
		assert.Equal(t, want, roots, text)
	}
	_, configs := ReadDockerConfig("ExecStart=/usr/bin/dockerd --config-file=/srv/daemon.json")
	assert.Equal(t, []string{"/srv/daemon.json"}, configs)
}

func TestKubeadmsRuntimeIsFoundWithoutAFileThatNamesIt(t *testing.T) {
	assert.Subset(t, Settings{}.Values(Kubeadm, SocketVariable), RuntimeSockets)
}
