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
		"shims": {"": `/proc/7/cmdline:/usr/libexec/crio/conmon
/proc/7/cmdline:-c
/proc/7/cmdline:0123456789abcdef
/proc/7/cmdline:--exit-dir
/proc/7/cmdline:/var/run/crio/exits
/proc/8/cmdline:/usr/bin/conmon
/proc/8/cmdline:-c
/proc/8/cmdline:fedcba9876543210
/proc/8/cmdline:--exit-dir
/proc/8/cmdline:/run/libpod/exits`},
	}, "/var/lib/kubelet/kubeadm-flags.env")
	f.readSettings()
	batch := firstBatch(f.decide().remove)
	assert.Equal(t, []remote.Call{{"terminate_pod", "7", "100"}, cri.KillTerminated()}, f.decide().removalCalls(batch, nil))
}
