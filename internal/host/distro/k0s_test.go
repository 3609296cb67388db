package distro

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestK0ssOptionsAreReadAsItsInstallerWritesThem(t *testing.T) {
	const unit, start = "/etc/systemd/system/k0sworker.service", "ExecStart=/usr/local/bin/k0s worker "
	for _, test := range []struct{ file, text, variable, want string }{
		{unit, start + `--data-dir=/data/my\x20k0s --debug=true`, DataVariable, "/data/my k0s"},
		{unit, start + `--kubelet-root-dir=/var/lib/kubelet`, KubeletRoot.Variable, "/var/lib/kubelet"},
		{unit, start + `--kubelet-extra-args=--v=2\x20--root-dir=/data/kubelet\x20--max-pods=9`, KubeletRoot.Variable, "/data/kubelet"},
		{unit, start + `--cri-socket=remote:unix:///run/crio/crio.sock`, SocketVariable, "/run/crio/crio.sock"},
		{k0sRuntimeConfig, "spec:\n  k0sVars:\n    DataDir: /data/k0s\n    EtcdDataDir: /data/k0s/etcd\n", DataVariable, "/data/k0s"},
	} {
		found, err := ReadSettings(K0s, test.file, test.text)
		require.NoError(t, err)
		require.Len(t, found, 1, test.text)
		assert.Equal(t, []string{test.variable, test.want}, []string{found[0].Variable, found[0].Value})
	}

	assert.True(t, RunsOnDocker(K0s, unit, start+"--cri-socket=remote:unix:///var/run/cri-dockerd.sock"))
	token, err := MovedConfigs(K0s, unit, start+"--token-file=/root/join-token")
	require.NoError(t, err)
	require.Len(t, token, 1)
	assert.Equal(t, "/root/join-token", token[0].Value)
}
