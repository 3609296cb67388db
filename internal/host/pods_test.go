package host

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/remote"
)

func TestADeadCRIOsPodsAreKnownFromPodmansByTheirMonitor(t *testing.T) {
	f := inventoried(remote.Records{
		"text":    {"/var/lib/kubelet/kubeadm-flags.env": `KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix:///var/run/crio/crio.sock"`},
		"process": {"7": "100 conmon", "8": "101 conmon"},
		"shim": {
			"7": "/usr/libexec/crio/conmon\n-c\n0123456789abcdef\n--exit-dir\n/var/run/crio/exits",
			"8": "/usr/bin/conmon\n-c\nfedcba9876543210\n--exit-dir\n/run/libpod/exits",
		},
	}, "/var/lib/kubelet/kubeadm-flags.env")
	f.readSettings()
	batch := firstBatch(f.decide().remove)
	assert.Equal(t, []remote.Call{{"terminate_pod", "7", "100"}, cri.KillTerminated()}, f.decide().removalCalls(batch, nil))
}
