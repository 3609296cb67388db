package ssh

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// These tests only work routes out. None of their addresses is dialled.

func (w *world) route(access facts.Access) (*hop, error) {
	return w.pool.route(w.Context(), access, time.Time{})
}

func chain(h *hop) string {
	if h.via == nil {
		return h.user + "@" + h.address()
	}
	return chain(h.via) + " > " + h.user + "@" + h.address()
}

const sampleConfig = `# Staging
Host worker-? !worker-9
  HostName=%h.example.com   # by convention
  ProxyJump jump

Host jump
  HostName 192.0.2.1
  User "ops"
  Port = 2222

Host six
  HostName 2001:DB8:0::1
  ProxyJump admin@[2001:db8::2]:2200,ssh://jump

Match host *.example.com !originalhost worker-2
  Port 2022

Host *
  User me
  ServerAliveInterval 30
`

func TestRoutes(t *testing.T) {
	w := newWorld(t)
	for form, text := range map[string]string{
		"plain":   sampleConfig,
		"Windows": "\ufeff" + strings.ReplaceAll(sampleConfig, "\n", "\r\n"),
		"UTF-16":  must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleConfig)),
		"shouted": strings.NewReplacer("Host", "HOST", "Port", "port", "Match host", "MATCH Host", "  ", "\t").Replace(sampleConfig),
	} {
		w.write(".ssh/config", text)
		for want, access := range map[string]facts.Access{
			"ops@192.0.2.1:2222 > me@worker-1.example.com:2022": {Address: "worker-1"},
			"ops@192.0.2.1:2222 > me@worker-2.example.com:22":   {Address: "worker-2"},
			"me@worker-9:22":      {Address: "worker-9"},
			"me@[2001:db8::7]:22": {Address: "[2001:db8::7]"},
			"admin@[2001:db8::2]:2200 > ops@192.0.2.1:2222 > me@[2001:db8::1]:22": {Address: "six"},
			"ops@192.0.2.1:2222 > rke@worker-1.example.com:23":                    {Address: "worker-1", SSH: spec.SSH{User: "rke", Port: 23}},
			"you@192.0.2.9:22 > me@worker-1.example.com:2022":                     {Address: "worker-1", SSH: spec.SSH{Bastion: &spec.Bastion{Address: "192.0.2.9", User: "you"}}},
			"ops@192.0.2.1:2222 > rke@192.0.2.11:22":                              {Address: "192.0.2.11", SSH: spec.SSH{User: "rke", Bastion: &spec.Bastion{Address: "jump"}}},
		} {
			h, err := w.route(access)
			require.NoError(t, err, form)
			assert.Equal(t, want, chain(h), form)
		}
	}
}

func TestIncludesAndTokens(t *testing.T) {
	w := newWorld(t)
	t.Setenv("KEYS", "/keys")
	w.write(".ssh/config", "Include conf.d/* ~/absent\nIdentityFile ${KEYS}/%%last\nHost other\nInclude never")
	w.write(".ssh/never", "Host *\nPort 1")
	w.write(".ssh/conf.d/1", "Host node\nHostName 192.0.2.11\nUser rke\nIdentityFile \"~/my keys/%r@%h\"\nUserKnownHostsFile \"%d/%n %p\" /b\nHost other")
	w.write(".ssh/conf.d/.hidden", "Port 2")
	h, err := w.route(facts.Access{Address: "node"})
	require.NoError(t, err)
	assert.Equal(t, "rke@192.0.2.11:22", chain(h))
	assert.Equal(t, []string{inHome("my keys/rke@192.0.2.11"), "/keys/%last"}, h.identity.keyFiles)
	assert.Equal(t, []string{inHome("node 22"), "/b"}, h.trust.files[:2])
}

func TestTheSystemsFileHasTheSecondWord(t *testing.T) {
	w := newWorld(t)
	w.write(".ssh/config", "Host direct\nProxyCommand none\nHost *\nUser me\nHost other")
	included := w.write("etc/conf.d/tunnel", "Host direct tunnelled\nProxyCommand tunnel")
	w.write("etc/ssh_config", "Include "+included+"\nHost node\nUser other\nProxyJump jump")
	assert.Equal(t, "me@jump:22 > me@node:22", chain(must(w.route(facts.Access{Address: "node"}))))
	assert.False(t, must(w.route(facts.Access{Address: "direct"})).proxied())
	assert.True(t, must(w.route(facts.Access{Address: "tunnelled"})).proxied())

	h := must(w.route(facts.Access{Address: "tunnelled", SSH: spec.SSH{Bastion: &spec.Bastion{Address: "jump"}}}))
	assert.Equal(t, "me@jump:22 > me@tunnelled:22", chain(h))
	assert.False(t, h.proxied(), "the spec's bastion replaces the command")
}

func TestEveryMatchAndEveryToken(t *testing.T) {
	w := newWorld(t)
	const all = "/%C/%h/%i/%k/%L/%l/%n/%p/%r/%u/%%"
	file := w.write(".ssh/config", "Host node\nHostName Inner.example.com\nHostKeyAlias Key\nProxyJump ops@jump:2200\nIdentityFile "+all+"\nIdentityFile /%j\nControlPath "+all+
		"\nMatch final host inner.example.com\nUser late\nMatch exec \"test %n = other\"\nPort 1\nMatch exec \"test %n = node\"\nPort 2")
	h := must(w.route(facts.Access{Address: "node"}))
	assert.Equal(t, "ops@jump:2200 > late@inner.example.com:2", chain(h))
	require.Len(t, h.identity.keyFiles, 2)
	assert.Contains(t, string(must(exec.Command("ssh", "-G", "-F", file, "node").Output())), "\ncontrolpath "+h.identity.keyFiles[0]+"\n")
	assert.Equal(t, "/jump", h.identity.keyFiles[1])
}

func TestWhatIsSetForNoHostKeepsItsDefault(t *testing.T) {
	w := newWorld(t)
	t.Setenv("SSH_AUTH_SOCK", "/usual")
	t.Setenv("OTHER", "/other")
	access := facts.Access{Address: "node", SSH: spec.SSH{User: "rke", Bastion: &spec.Bastion{Address: "jump"}}}
	without := must(w.route(access))
	// Where the global files are by default depends on how ssh was built.
	w.write(".ssh/config", "GlobalKnownHostsFile /etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2")
	assert.Equal(t, without.key(), must(w.route(access)).key())

	w.write(".ssh/config", "Host jump\nUser "+localUser())
	assert.Equal(t, localUser(), must(w.route(access)).via.user)
	for value, want := range map[string]string{"none": "", "SSH_AUTH_SOCK": "/usual", "$OTHER": "/other", "${OTHER}": "/other", `"~/my agent"`: inHome("my agent")} {
		w.write(".ssh/config", "IdentityAgent "+value)
		assert.Equal(t, want, must(w.route(access)).identity.agent, value)
	}
	for value, want := range map[string]bool{"no": true, "off": true, "accept-new": true, "yes": false, "ask": false} {
		w.write(".ssh/config", "UserKnownHostsFile none\nGlobalKnownHostsFile none\nKnownHostsCommand none\nStrictHostKeyChecking "+value)
		assert.Equal(t, trust{name: "node", principal: "node", files: []string{os.DevNull}, acceptNew: want}, must(w.route(access)).trust, value)
	}
}

func TestAConfigurationThatCannotBeUsedIsExplained(t *testing.T) {
	w := newWorld(t)
	for text, want := range map[string]string{
		"Host node\nProxyJump a\nHost a\nProxyJump node": "leads in a circle",
		"Include config":      "recursive",
		"\nPort 70000":        userConfig() + " line 2",
		"IdentityFile \"open": userConfig() + " line 1",
		"IdentityFile ~/%z":   "IdentityFile uses %z",
	} {
		w.write(".ssh/config", text)
		_, err := w.route(facts.Access{Address: "node"})
		require.Error(t, err, text)
		assert.Contains(t, w.refusal(err, spec.CodeSSHConfig).Message, want)
	}
}

func TestSSHIsNeededOnlyForAHostThatItsFilesSpeakOf(t *testing.T) {
	w := newWorld(t)
	t.Setenv("PATH", t.TempDir())
	access := w.access(w.server())
	require.NoError(t, w.login(access))

	included := w.write("etc/conf.d/vsock.conf", "Host vsock/*\nProxyCommand tunnel\nMatch final all\nGSSAPIAuthentication yes")
	w.write("etc/ssh_config", "Include "+included+"\nHost *\nSendEnv LANG\n# User nobody")
	w.write(".ssh/config", "Host git.example.com\nUser git")
	require.NoError(t, w.login(access))

	w.write(".ssh/config", "Host 127.*\nProxyJump jump")
	assert.Contains(t, w.refusal(w.login(access), spec.CodeSSHConfig).Message, "ssh is not on PATH")
}

func TestSSHIsAskedOnceUntilItsAnswerMayHaveChanged(t *testing.T) {
	w := newWorld(t)
	s := w.server()
	require.NoError(t, os.Chmod(w.write("bin/ssh", fmt.Sprintf("#!/bin/sh\necho >>~/asked\nexec %s \"$@\"", must(exec.LookPath("ssh")))), 0o700))
	t.Setenv("PATH", inHome("bin")+":"+os.Getenv("PATH"))
	asked := func() int { return len(must(readText(inHome("asked")))) }
	access := w.access(s)
	access.SSH.User = ""

	w.write(".ssh/config", "Include more")
	w.write(".ssh/more", "User bob")
	w.refusal(w.login(access), spec.CodeSSHLogin)
	w.write(".ssh/more", "User rke")
	require.NoError(t, w.loginAll(access, access, access))
	require.NoError(t, w.reuse(access, s, check))
	assert.Equal(t, 2, asked())

	w.write(".ssh/more", "Match exec \"test -e ~/vpn\"\nUser rke")
	w.refusal(w.login(access), spec.CodeSSHLogin)
	w.write("vpn", "")
	require.NoError(t, w.login(access))
	require.NoError(t, w.reuse(access, s, check))
	assert.Equal(t, 4, asked(), "a command runs for each login, and not for work on a kept one")
}

func TestQuotedTextStaysOneWord(t *testing.T) {
	for _, text := range []string{"", "plain", "two words", "it's", `$HOME "x" \ ; * ~ ` + "`x`", "line\nbreak"} {
		out, err := exec.Command("sh", "-c", "printf '<%s>' "+prose.ShellWord(text)).Output()
		require.NoError(t, err)
		assert.Equal(t, "<"+text+">", string(out))
	}
}

func TestASlowRouteGetsMoreTimeUnlessTheSpecSetsIt(t *testing.T) {
	w := newWorld(t)
	for config, want := range map[string]time.Duration{
		"User me": 10 * time.Second, "ConnectTimeout 2": 10 * time.Second, "ConnectTimeout 1m": time.Minute,
		"ProxyCommand tunnel": 30 * time.Second, "ProxyCommand tunnel\nConnectTimeout 45": 45 * time.Second,
	} {
		w.write(".ssh/config", config)
		assert.Equal(t, want, must(w.route(facts.Access{Address: "node"})).timeout, config)
		assert.Equal(t, time.Second, must(w.route(facts.Access{Address: "node", SSH: spec.SSH{Timeout: spec.Duration(time.Second)}})).timeout, config)
	}
}
