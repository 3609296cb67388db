// Package guests_test runs the real commands against real nodes: QEMU guests with their own kernel, systemd,
// containerd, kubelet and kubeadm. The tests with the build tag vm are slow, and only make test-vm runs them.
package guests_test

import (
	"testing"

	"github.com/sundown/sundown/test/lab/guest"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// slowTools are what only the slow tests need.
var slowTools []tools.Tool

func TestMain(m *testing.M) {
	guest.Unpack(slowTools...)
	operator.Main(m)
}
