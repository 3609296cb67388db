package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/operator"
)

// lingering has children that leave its process group and its environment. Run again, it counts those that are left.
const lingering = `
	test -e /tmp/began && { pgrep -cxf 'sleep 4321' >/tmp/overlap; exit 0; }
	touch /tmp/began
	setsid sleep 4321 & env -i sleep 4321 & sleep 4321`

func awaitSleepers(t *testing.T, run func(string) string, count string) {
	t.Helper()
	operator.Eventually(t, count+" of the hook's children", func() bool { return run("pgrep -cxf 'sleep 4321' || true") == count })
}

func TestAHookOnTheWorkerNeitherOutlivesAKillNorOverlapsItsRepeat(t *testing.T) {
	_, hosts, _ := newHosts(t, 1)
	d := newDesk(t, hosts[0])
	run := d.Run
	d.write("main.tf", `resource "terraform_data" "vm" {}`)
	d.write("hook.sh", lingering)
	d.write("sundown.yaml", "{name: staging, terraform: {dir: ., all: true}, hooks: [{name: wait, resource: terraform_data.vm, run: . ./hook.sh}]}")
	d.sh("terraform apply -auto-approve; setsid sleep 8765 >/dev/null 2>&1 &").Exits(0)
	start := func() {
		d.sh("rm -f /tmp/began; setsid sundown destroy --yes >log 2>&1 </dev/null & echo $! >pid").Exits(0)
		awaitSleepers(t, run, "3")
	}

	start()
	d.sh("kill -9 $(cat pid)").Exits(0)
	awaitSleepers(t, run, "0")

	// With the supervisor dead too, it falls to the repeat.
	start()
	d.sh("kill -STOP $(cat pid); kill -9 $(pgrep -P $(cat pid)) $(cat pid)").Exits(0)
	awaitSleepers(t, run, "3")
	d.sh("sundown destroy --yes").Exits(0)
	assert.Equal(t, "0", d.Run("cat /tmp/overlap"))
	assert.Equal(t, "1", d.Run("pgrep -cxf 'sleep 8765'"))
}

func TestAHookOnANodeNeitherOutlivesAKillNorOverlapsItsRepeat(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	h := hosts[0]
	run := func(command string) string { return h.Run(command) }
	h.LeftoverPod("web")
	h.Run("setsid sleep 8765 >/dev/null 2>&1 &")
	writeSpec(l, spec.Spec{Nodes: []spec.Node{{Address: h.Address}}, Hooks: []spec.Hook{{Name: "wait", Before: spec.BeforePurge, Run: lingering}}})

	first := sh.Start("destroy", "--yes")
	awaitSleepers(t, run, "3")
	first.Kill()
	awaitSleepers(t, run, "0")

	// A host whose sshd is stopped does not notice that the connection is lost.
	h.Run("rm /tmp/began")
	second := sh.Start("destroy", "--yes")
	awaitSleepers(t, run, "3")
	h.Run("kill -STOP $(pgrep -u rke sshd)")
	second.Kill()
	awaitSleepers(t, run, "3")
	sh.Run("destroy", "--yes").Exits(0)
	assert.Equal(t, "0", h.Run("cat /tmp/overlap"))
	assert.Equal(t, "1", h.Run("pgrep -cxf 'sleep 8765'"))
	assert.Empty(t, h.Containers())
}
