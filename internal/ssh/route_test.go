package ssh

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

// These tests only work routes out. None of their addresses is dialled.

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
		"shouted": strings.NewReplacer("Host", "HOST", "Port", "port", "Match host", "MATCH Host", "worker", "Worker", "  ", "\t").Replace(sampleConfig),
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
			h, err := route(access)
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
	w.write(".ssh/conf.d/1", "Host node\nHostName 192.0.2.11\nUser rke\nIdentityFile \"~/my keys/%r@%h\"\nUserKnownHostsFile %d/%n_%p /b\nHost other")
	w.write(".ssh/conf.d/folder/ignored", "Port 2")
	h, err := route(facts.Access{Address: "node"})
	require.NoError(t, err)
	assert.Equal(t, "rke@192.0.2.11:22", chain(h))
	assert.Equal(t, []string{inHome("my keys/rke@192.0.2.11"), "/keys/%last"}, h.identity.keyFiles)
	assert.Equal(t, []string{inHome("node_22"), "/b", "/etc/ssh/ssh_known_hosts"}, h.trust.files)
}

func TestTheSystemsFileHasTheSecondWord(t *testing.T) {
	w := newWorld(t)
	w.write(".ssh/config", "Host direct\nProxyCommand none\nHost *\nUser me")
	w.write("etc/ssh_config", "Include conf.d/*\nMatch final all\nGSSAPIAuthentication yes\nHost node\nUser other\nProxyJump jump")
	included := w.write("etc/conf.d/tunnel", "Host direct tunnelled\nProxyCommand tunnel")
	assert.Equal(t, "me@jump:22 > me@node:22", chain(must(route(facts.Access{Address: "node"}))))
	assert.Equal(t, "me@direct:22", chain(must(route(facts.Access{Address: "direct"}))))
	_, err := route(facts.Access{Address: "tunnelled"})
	assert.Contains(t, w.refusal(err, spec.CodeSSHConfig).Message, included+":2: ProxyCommand")
}

func TestWhatCannotBeHonouredIsNamedWithItsLine(t *testing.T) {
	w := newWorld(t)
	w.write(".ssh/config", "Include more")
	for text, want := range map[string]string{
		"Host node\nProxyCommand tunnel --token secret %h": ":2: ProxyCommand",
		"\nMatch exec \"on-vpn secret\"\nProxyJump jump":   ":2: Match",
		"Match final host node\nUser other":                ":1: Match",
		"CanonicalizeHostname yes":                         ":1: CanonicalizeHostname",
		"BindAddress 192.0.2.7":                            ":1: BindAddress",
		"Host *\nProxyJump jump":                           ":2: ProxyJump leads in a circle",
		"Include more":                                     ":1: Include nests deeper",
		"Port 70000":                                       ":1: Port",
		"User":                                             ":1: User",
		"IdentityFile \"open":                              ":1: IdentityFile",
		"IdentityFile ~/%C":                                ":1: IdentityFile uses %C",

		"Host other\nProxyCommand tunnel":              "",
		"Match host other exec on-vpn\nProxyJump jump": "",
		"Match exec on-vpn\nForwardAgent yes":          "",
		"ProxyCommand none\nProxyCommand tunnel":       "",
		"ProxyJump none\nProxyCommand tunnel":          "",
		"LocalCommand echo it's fine":                  "",
	} {
		file := w.write(".ssh/more", text)
		_, err := route(facts.Access{Address: "node"})
		if want == "" {
			require.NoError(t, err, text)
			continue
		}
		require.Error(t, err, text)
		message := w.refusal(err, spec.CodeSSHConfig).Message
		assert.Contains(t, message, file+want)
		assert.NotContains(t, message, "secret")
	}

	w.write(".ssh/more", "Host node\nProxyCommand tunnel")
	h, err := route(facts.Access{Address: "node", SSH: spec.SSH{User: "rke", Bastion: &spec.Bastion{Address: "jump"}}})
	require.NoError(t, err)
	assert.Equal(t, "rke@jump:22 > rke@node:22", chain(h))
}

// ssh -G prints what it would use, and connects to nothing.
func TestConfigIsReadAsOpenSSHReadsIt(t *testing.T) {
	w := newWorld(t)
	program, err := exec.LookPath("ssh")
	if err != nil {
		tools.Unavailable(t, fmt.Errorf("install OpenSSH's client: %w", err))
	}
	included := w.write("included", "Port 7\nHost a2\nUser included\n")
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{
		"Host a1", "Host a? b1", "Host * !a1", "Host !b1", "Host *", "Match all", "Match host *.example.com", "Match user ann",
		"Match originalhost a*,!a2", "Match !host b1", "HostName %h.example.com", "HostName b1", "User ann", "user=bob",
		"Port 2200", "PORT \"2201\" # note", "Include " + included, "",
	}), 0, 12)
	generate := rapid.Custom(func(t *rapid.T) string { return strings.Join(lines.Draw(t, "lines"), "\n") + "\n" })
	for seed := range 150 {
		text, alias := generate.Example(seed), []string{"a1", "a2", "b1"}[seed%3]
		theirs, err := exec.Command(program, "-G", "-F", w.write(".ssh/config", text), alias).Output()
		require.NoError(t, err, text)
		h, err := route(facts.Access{Address: alias})
		require.NoError(t, err, text)
		require.Subset(t, strings.Split(string(theirs), "\n"), []string{"user " + h.user, "hostname " + h.host, fmt.Sprint("port ", h.port)}, "%s in\n%s", alias, text)
	}
}

func TestQuotedTextStaysOneWord(t *testing.T) {
	for _, text := range []string{"", "plain", "two words", "it's", `$HOME "x" \ ; * ~ ` + "`x`", "line\nbreak"} {
		out, err := exec.Command("sh", "-c", "printf '<%s>' "+prose.ShellWord(text)).Output()
		require.NoError(t, err)
		assert.Equal(t, "<"+text+">", string(out))
	}
}
