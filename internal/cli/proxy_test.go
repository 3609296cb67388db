package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/operator"
	"github.com/sundown/sundown/test/lab/simulated"
	"github.com/sundown/sundown/test/lab/tools"
)

// tunnel has a helper that minds neither the end of its input nor a hang-up, as a cloud's session plugin may.
const tunnel = `
	(trap '' HUP; exec sleep 600) <&- >&- 2>&- &
	echo $$ $! >>"$HOME/proxies"
	exec 3<>"/dev/tcp/$1/$2"
	cat <&3 &
	exec cat >&3`

func TestProxiesOfAConfigAndOfAnInventoryCarryARunAndEndWithIt(t *testing.T) {
	require.NoError(t, tools.ProvideSSH())
	sh, cluster := newShell(t, 2)
	sh.Vars = append(sh.Vars, "PATH="+os.Getenv("PATH")+":"+filepath.Dir(tools.Need(t, tools.Ansible)))
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(sh.Home, name))
		require.NoError(t, err)
		return string(text)
	}
	running := func() (alive int) {
		for pid := range strings.FieldsSeq(read("proxies")) {
			if command, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(command) > 0 { // a zombie's is empty
				alive++
			}
		}
		return alive
	}
	// The nodes' names lead nowhere without the commands.
	const secret = "the-tunnels-password"
	sh.Write("tunnel", tunnel)
	sh.Write("hosts.ini", fmt.Sprintf("a.invalid\nb.invalid ansible_ssh_common_args=\"-o ProxyCommand='bash tunnel %s %%p %s'\"\n", cluster.Hosts[1].Address, secret))
	require.NoError(t, os.Mkdir(filepath.Join(sh.Home, ".ssh"), 0o700))
	sh.Write(".ssh/config", fmt.Sprintf("Host a.invalid\nProxyCommand bash ~/tunnel %s %%p %s\n", cluster.Hosts[0].Address, secret))
	sh.Write("sundown.yaml", strings.Replace(read("sundown.yaml"), "kubernetes: {kubeconfig: kubeconfig}", "nodesFrom: hosts.ini", 1))

	first := sh.StartOnTerminal("destroy", "--accept-new-host-keys")
	first.Await("To go ahead")
	assert.GreaterOrEqual(t, running(), 4, "each node's proxy, and its helper")
	first.Kill()
	operator.Eventually(t, "the end of the killed run's proxies", func() bool { return running() == 0 })

	sh.Run("destroy", "--yes").Exits(0)
	for _, h := range cluster.Hosts {
		assert.Equal(t, []string{simulated.Bystander}, h.Containers())
	}
	operator.Eventually(t, "the end of the resumed run's proxies", func() bool { return running() == 0 })
	sh.AssertNoSecrets([]string{secret})
}
