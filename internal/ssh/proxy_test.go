package ssh

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// TestMain lets this program stand in for netcat, with the arguments `relay PORT` or `pass PORT`.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && (os.Args[1] == "relay" || os.Args[1] == "pass") {
		conn := must(net.Dial("tcp", "127.0.0.1:"+os.Args[2]))
		if os.Args[1] == "pass" {
			must(0, syscall.Sendmsg(1, []byte{0}, syscall.UnixRights(int(must(conn.(*net.TCPConn).File()).Fd())), nil, 0))
			return
		}
		go func() { _, _ = io.Copy(conn, os.Stdin) }()
		_, _ = io.Copy(os.Stdout, conn)
		return
	}
	if err := tools.ProvideSSH(); err != nil {
		log.Println("the tests that need ssh will fail:", err)
	}
	m.Run()
}

func netcat(mode string) string { return must(os.Executable()) + " " + mode + " %p" }

// proxied is a node whose name leads nowhere without its command.
func (w *world) proxied(s *server, command string) facts.Access {
	w.write(".ssh/config", "ProxyCommand "+command)
	access := w.access(s)
	access.Address = "node.invalid"
	return access
}

// awaitEnd waits for the end of the process whose id is in a file. A zombie has ended.
func (w *world) awaitEnd(file string) {
	pid := strings.TrimSpace(must(readText(inHome(file))))
	require.Positive(w, must(strconv.Atoi(pid)))
	require.Eventually(w, func() bool {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
			return strings.Contains(string(stat), ") Z ")
		}
		return syscall.Kill(must(strconv.Atoi(pid)), 0) != nil
	}, time.Minute, 20*time.Millisecond, file)
}

func TestAProxyCommandCarriesOneConnectionAndEndsWithIt(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	script := w.write("proxy", `echo "$1" >~/tokens; shift; echo $$ >~/pid; (trap '' HUP; exec sleep 600) <&- >&- 2>&- & echo $! >~/child; exec "$@"`)
	command := "sh " + script + " '%h %n %k %r 100%%' " + netcat("relay")
	access := w.proxied(s, command)
	s.resets.Store(2)
	require.NoError(t, w.login(access))
	require.NoError(t, w.reuse(access, s, check))
	assert.EqualValues(t, 1, s.logins.Load())
	assert.Equal(t, "node.invalid node.invalid node.invalid rke 100%\n", must(readText(inHome("tokens"))))

	require.NoError(t, syscall.Kill(must(strconv.Atoi(strings.TrimSpace(must(readText(inHome("pid")))))), syscall.SIGKILL))
	require.NoError(t, w.reuse(access, s, check), "a proxy that died is started again")
	require.NoError(t, w.pool.Close())
	w.awaitEnd("pid")
	w.awaitEnd("child")
}

func TestABastionMayBeBehindAProxyThatPassesItsSocket(t *testing.T) {
	w := newWorld(t)
	bastion := w.server()
	w.write(".ssh/config", "Host jump.invalid\nProxyUseFdpass yes\nProxyCommand "+netcat("pass"))
	nodes := []facts.Access{w.through(bastion, w.server()), w.through(bastion, w.server())}
	for _, node := range nodes {
		node.SSH.Bastion.Address = "jump.invalid"
	}
	require.NoError(t, w.loginAll(nodes...))
	assert.EqualValues(t, 1, bastion.logins.Load())
}

func TestAFailedProxyIsQuotedWithoutSecrets(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	t.Setenv("TUNNEL_TOKEN", "hunter1")
	script := w.write("proxy", `echo >>~/runs; echo "session expired: $TUNNEL_TOKEN $2 ${3#*=} $6" >&2; exit 7`)
	message := w.refusal(w.login(w.proxied(s, "sh "+script+" --api-key hunter2 --secret=hunter3 sshpass -p hunter4")), spec.CodeSSHConnection).Message
	assert.Contains(t, message, "(exit status 7); it printed: session expired")
	assert.NotContains(t, message, "hunter")
	assert.Equal(t, "\n", must(readText(inHome("runs"))), "it may be a refused login, which is not repeated")

	assert.Contains(t, w.refusal(w.login(w.proxied(s, "no-such-tunnel")), spec.CodeSSHConnection).Message, "no-such-tunnel")
	assert.Contains(t, w.refusal(w.login(w.proxied(s, "tunnel %d")), spec.CodeSSHConfig).Message, "uses %d")

	silent := w.proxied(s, `sh -c 'echo $$ >~/pid; echo open the browser >&2; exec sleep 600'`)
	silent.SSH.Timeout = spec.Duration(3 * time.Second)
	assert.Contains(t, w.refusal(w.login(silent), spec.CodeSSHTimeout).Message, "open the browser")
	w.awaitEnd("pid")
}

func TestANameIsNeverShellTextOrAnOption(t *testing.T) {
	w := newWorld(t)
	t.Chdir(inHome(""))
	s := w.server()
	for _, config := range []string{"ProxyCommand true %h %r", "Match exec \"true %h %r\"\nProxyCommand false"} {
		for _, name := range []string{"a;touch ran", "$(touch ran)", "`touch ran`", "a\ntouch ran", "-oProxyCommand=touch ran", "-V", "::1%$(touch ran)", "*"} {
			asAddress, asUser := w.proxied(s, ""), w.proxied(s, "")
			asAddress.Address, asUser.SSH.User = name, name
			w.write(".ssh/config", config)
			w.refusal(w.login(asAddress), spec.CodeSSHConfig)
			w.refusal(w.login(asUser), spec.CodeSSHConfig)
		}
	}
	assert.NoFileExists(t, "ran")
}

func TestOpenSSHItselfCanBeTheProxy(t *testing.T) {
	w := newWorld(t)
	bastion, node := w.server(), w.server()
	known := w.write("jump_hosts", bastion.name()+" "+publicLine(bastion.hostKey()))
	command := fmt.Sprintf("%s -F none -i %s -o UserKnownHostsFile=%s -p %d -W 127.0.0.1:%%p ", must(exec.LookPath("ssh")), w.keyFile, known, bastion.port)
	assert.Contains(t, w.refusal(w.login(w.proxied(node, command+"bob@127.0.0.1")), spec.CodeSSHConnection).Message, "Permission denied")
	bastion.resets.Store(1)
	require.NoError(t, w.login(w.proxied(node, command+"%r@127.0.0.1")))
}

func TestAProxyMayIssueTheKeyAndListTheHost(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	w.write("hosts", "node.invalid "+publicLine(s.hostKey()))
	access := w.proxied(s, "sh -c 'cp ~/key ~/issued; cp ~/hosts ~/known; exec "+netcat("relay")+"'")
	access.SSH.KeyFile, access.SSH.HostKeys = inHome("issued"), spec.HostKeysStrict
	require.NoError(t, w.login(access))

	w.writeKey("issued", newKey(), "")
	require.NoError(t, w.login(access), "the key of the last login has expired")

	access.SSH.KeyFile = inHome("absent")
	assert.Contains(t, w.refusal(w.login(access), spec.CodeSSHKey).Message, "absent")
}
