package distro

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFoldersAreReadFromConfigsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct {
		d                *Distribution
		file, text, want string
	}{
		{k3s, "config.yaml", "\ufeff# data-dir: /old\r\n\"data-dir\": '/data/my k3s/' # moved\r\n", "/data/my k3s"},
		{k3s, "config.yaml", "data-dir: /old\ndata-dir: /data/k3s\n", "/data/k3s"},
		{k3s, "k3s.service", "ExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'--data-dir' \\\n\t'/data/my k3s' \\\n", "/data/my k3s"},
		{k3s, "k3s.service", "#--data-dir /old\nExecStart=/usr/local/bin/k3s server -d /data/k3s\n", "/data/k3s"},
		{k3s, "k3s.service", "ExecStart=/usr/local/bin/k3s agent '--data-dir=/data/my k3s'\n", "/data/my k3s"},
		{k3s, "k3s.service.env", "K3S_TOKEN='x'\nK3S_DATA_DIR='/data/k3s'\n", "/data/k3s"},
		{rke2, "50.yaml", "kubelet-arg:\n  - max-pods=9\n  - root-dir=/data/kubelet\n", "/data/kubelet"},
		{Kubeadm, "kubelet", `KUBELET_EXTRA_ARGS="--root-dir=/data/kubelet --v=2"`, "/data/kubelet"},
		{Kubeadm, "etcd.yaml", "spec:\n  containers:\n  - command: [etcd, --data-dir=/data/etcd]\n", "/data/etcd"},
	} {
		found, err := ReadSettings(test.d, test.file, test.text)
		require.NoError(t, err)
		require.Len(t, found, 1, test.text)
		assert.Equal(t, test.want, found[0].Value)
	}
}

func TestAnEmptyValueMeansTheDefaultWhereItDoesUpstream(t *testing.T) {
	for _, test := range []struct {
		d          *Distribution
		file, text string
		unset      bool
	}{
		{Kubeadm, "config.yaml", "kind: KubeletConfiguration\ncontainerRuntimeEndpoint: \"\"\n", true},
		{Kubeadm, "kubelet", `KUBELET_EXTRA_ARGS="--container-runtime-endpoint= --v=2"`, true},
		{k3s, "config.yaml", "data-dir:\netcd-snapshot-dir: ''\ndefault-local-storage-path: \"\"\ncontainer-runtime-endpoint: ~\n", true},
		{k3s, "k3s.service.env", "K3S_DATA_DIR=''\n", true},
		{rke2, "config.yaml", "etcd-snapshot-dir: ''\n", true},
		{rke2, "config.yaml", "data-dir: ''\n", false},
		{Kubeadm, "kubelet", `KUBELET_EXTRA_ARGS="--root-dir= --v=2"`, false},
	} {
		found, err := ReadSettings(test.d, test.file, test.text)
		require.NoError(t, err)
		assert.Equal(t, test.unset, len(found) == 0, test.text)
	}
}
