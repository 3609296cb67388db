package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/tools"
)

// tunnel has a helper that minds neither the end of its input nor a hang-up, as a cloud's session plugin may.
const tunnel = `
	(trap '' HUP; exec sleep 600) <&- >&- 2>&- &
	echo $$ $! >>"$HOME/proxies"
	exec ssh -F none -o BatchMode=yes "$@"`

func TestATeardownThroughAProxyCommandSurvivesAKillAndLeavesNoProxy(t *testing.T) {
	w := newWorld(t, 2, lab.ClusterOptions{NoRancher: true})
	gateway := w.Host()
	for _, h := range w.Hosts {
		// The host's default route leads to this process, whose connections then get no answer.
		h.Run(`set -- $(ip route show default); ip route add blackhole "$3"`)
	}
	var timeout spec.Duration
	w.EditSpec(func(s *spec.Spec) { timeout, s.SSH.Timeout = s.SSH.Timeout, spec.Duration(time.Second) })
	assert.Equal(t, []string{"node1 ssh-timeout", "node2 ssh-timeout"}, w.Run("plan", "--json").Exits(3).Problems())
	w.EditSpec(func(s *spec.Spec) { s.SSH.Timeout = timeout })

	w.WriteFile(".ssh/config", fmt.Sprintf("Host 198.18.*\n ProxyCommand sh %s -i %s -o UserKnownHostsFile=%s -W %%h:%%p nodocker@%s\n",
		w.WriteFile("tunnel", tunnel), w.KeyFile, w.KnownHosts, gateway.Address))
	running := func() (alive int) {
		for pid := range strings.FieldsSeq(contents(t, filepath.Join(w.Dir, "proxies"))) {
			if command, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(command) > 0 { // a zombie's is empty
				alive++
			}
		}
		return alive
	}

	evicted, release := w.stickyPod(w.Hosts[0])
	first := w.Start("destroy", "--yes")
	first.Until("the drain", evicted)
	assert.GreaterOrEqual(t, running(), 4, "each node's proxy, and its helper")
	first.Kill()
	operator.Eventually(t, "the end of the killed run's proxies", func() bool { return running() == 0 })

	release()
	w.Machines.OnDestroy(func(h *lab.Host) { w.assertPurged(h) })
	w.Run("destroy", "--yes").Exits(0)
	w.assertGone()
	assert.True(t, gateway.Up())
	operator.Eventually(t, "the end of the resumed run's proxies", func() bool { return running() == 0 })
}

func TestAnInventorysProxyCommandIsRunAndNeverStored(t *testing.T) {
	l, hosts, sh := newHosts(t, 1)
	hosts[0].LeftoverPod("web")
	hosts[0].Bystander()
	sh.Vars = append(sh.Vars, "PATH="+filepath.Dir(tools.Need(t, tools.Ansible))+":"+os.Getenv("PATH"))
	l.WriteFile("tunnel", "shift"+tunnel)
	l.WriteFile("hosts.ini", fmt.Sprintf("node.invalid\n[all:vars]\nansible_ssh_common_args=-o ProxyCommand='sh tunnel %s -i %s -o UserKnownHostsFile=%s -W %[4]s:%%p %%r@%[4]s'\n",
		"tunnels-own-password", l.KeyFile, l.KnownHosts, hosts[0].Address))
	l.WriteFile(".ssh/config", "HostKeyAlias "+hosts[0].Address)
	writeSpec(l, spec.Spec{NodesFrom: "hosts.ini"})

	sh.Run("destroy", "--yes").Exits(0)
	assert.Equal(t, []string{"etcd"}, hosts[0].Containers())
	sh.AssertNoSecrets([]string{"tunnels-own-password"})
}
