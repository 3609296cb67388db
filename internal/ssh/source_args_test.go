package ssh

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// fromSource is a node whose source has these arguments for ssh, in the folder ~/project.
func (w *world) fromSource(access facts.Access, args facts.SSHArgs) facts.Access {
	w.write("project/hosts", "")
	args.Dir = inHome("project")
	w.pool.readInline = func(context.Context, facts.Inline) (string, error) { return string(must(json.Marshal(args))), nil }
	access.SSH.Bastion = &spec.Bastion{Address: facts.Inline{Origin: facts.Origin{Path: "/hosts"}, Item: facts.ProxyItem + "node"}.String()}
	return access
}

func TestASourcesProxyIsReadForEachLoginAndReplacesTheConfigured(t *testing.T) {
	w := newWorld(t)
	access := w.proxied(w.server(), "false")
	w.refusal(w.login(w.fromSource(access, facts.SSHArgs{Options: []string{"proxycommand=sh tunnel"}})), spec.CodeSSHConnection)
	w.write("project/tunnel", `exec "$@"`)
	access = w.fromSource(access, facts.SSHArgs{Options: []string{"proxycommand=sh tunnel " + netcat("relay")}})
	require.NoError(t, w.login(access))

	access.SSH.Bastion.Address = facts.Inline{Origin: facts.Origin{Path: "/hosts"}, Item: "key/node"}.String()
	w.refusal(w.login(access), spec.CodeSSHConfig)
}

func TestASourcesConfigurationFileServesTheNodeAndItsJumpHost(t *testing.T) {
	w := newWorld(t)
	bastion, node := w.server(), w.server()
	w.write(".ssh/config", "User nobody")
	w.write("etc/ssh_config", "HostKeyAlias other")
	w.writeKey("project/keys/id", w.key, "")
	w.write("project/known", bastion.name()+" "+publicLine(bastion.hostKey())+node.name()+" "+publicLine(node.hostKey()))
	config := fmt.Sprintf("Host node\nProxyJump jump\nPort %d\nMatch exec \"test -e hosts\"\nPort %d\nHostName 127.0.0.1\nUser rke\nIdentityFile keys/id\nUserKnownHostsFile known\n", node.port, bastion.port)
	for _, start := range []string{"", "\ufeff"} {
		w.write("project/ssh.cfg", start+config)
		require.NoError(t, w.login(w.fromSource(facts.Access{Address: "node"}, facts.SSHArgs{ConfigFile: "./ssh.cfg"})))
	}
	assert.EqualValues(t, 1, bastion.logins.Load())
	assert.EqualValues(t, 2, node.logins.Load())
}

func TestASourcesArgumentsAreEvaluatedAsBySSH(t *testing.T) {
	w := newWorld(t)
	w.write(".ssh/config", "Host node\nProxyJump usual")
	node, me := facts.Access{Address: "node", SSH: spec.SSH{User: "rke"}}, localUser()
	for want, args := range map[string]facts.SSHArgs{
		"rke@node:22":                          {ConfigFile: "none"},
		"rke@192.0.2.11:22":                    {Options: []string{"proxyjump=none", "hostname=192.0.2.11"}},
		"a@one:1 > b@two:22 > rke@inner:22":    {Options: []string{"proxyjump=a@one:1,b@two", "hostname=inner"}},
		me + "@one:22 > b@two:2 > rke@node:22": {Jumps: []spec.Bastion{{Address: "one"}, {Address: "two", User: "b", Port: 2}}},
		me + "@jump:22 > rke@node:22":          {Jumps: []spec.Bastion{{Address: "jump"}}},
	} {
		assert.Equal(t, want, chain(must(w.route(w.fromSource(node, args)))))
	}
	h := must(w.route(w.fromSource(node, facts.SSHArgs{Jumps: []spec.Bastion{{Address: "jump", KeyFile: "id"}}})))
	assert.Equal(t, []string{inHome("project/id")}, h.via.identity.keyFiles)

	for want, args := range map[string]facts.SSHArgs{inHome("project/absent"): {ConfigFile: "absent"}, "hostnaem": {Options: []string{"hostnaem=a"}}} {
		_, err := w.route(w.fromSource(node, args))
		assert.Contains(t, w.refusal(err, spec.CodeSSHConfig).Message, want)
	}
}
