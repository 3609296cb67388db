package spec_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

const (
	base    = "name: a\nterraform: {dir: .}\n"
	rancher = "name: a\nrancher:\n  url: https://rancher.example.com\n"
)

// mistakes are specs with exactly one mistake. schema marks those that the JSON Schema also finds.
var mistakes = []struct {
	text   string
	line   int
	want   string
	schema bool
}{
	{"", 0, "the spec is empty", true},
	{"# nothing\n---\n", 0, "the spec is empty", false},
	{"- a", 1, "the spec must be a section", true},
	{"name: a", 1, "names nothing to tear down", true},
	{"terraform: {dir: .}", 1, "name is missing", true},
	{"terraform: {dir: .}\nname: ../x", 2, "not a valid name", true},
	{"terraform: {dir: .}\nname: caf\xe9", 2, "not valid UTF-8", false},
	{"n\x00a\x00m\x00e\x00", 0, "save it as UTF-8", false},
	{base + "version: 2", 3, "use version: 1", true},
	{base + "version: 0", 3, "use version: 1", true},
	{base + "---\nname: b", 4, "second YAML document", false},
	{base + "Name: b", 3, "name is set twice, first on line 1", true},
	{`{"name": "a", "terraform": {"dir": "a",` + "\n" + `"dir": "b"}}`, 2, "terraform.dir is set twice", false},
	{base + "ssh: {user: a", 3, "not valid YAML or JSON", false},
	{base + "ssh:\n\tuser: a", 4, "indent with spaces", false},
	{base + "ssh: *login", 3, "anchor that is not defined", false},
	{base + "ssh: &a {<<: *a}", 3, "anchor that is not defined", false},
	{base + "protect:\u00a0true\norder: drain-first", 3, "no-break space", false},
	{"name:\u00a0a\nterraform: {dir: .}", 1, "no-break space", false},
	{"// the cluster\n{\n  \"name\": \"a\"\n}", 1, "comment with #", false},
	{"```yaml\n" + base + "```", 1, "code fence", false},
	{"{\n  // the cluster\n  \"name\": \"a\"\n}", 2, "comment with #", false},
	{base + "hooks:\n- name: a\n  before: purge\n  run: ! grep x", 6, "hooks[0].run has a YAML tag", false},
	{base + "ssh:\n  user: a\n  port: 22\n keyFile: k\nprotect: true", 6, "not valid YAML or JSON", false},
	{"{\n\"name\": \"a\",\n\"protect\": \"true\"\n\"terraform\": {}\n}", 3, "not valid YAML or JSON", false},
	{base + "ssh: {<<: 1}", 3, "not a section", false},
	{base + "ssh: {user: !env USER}", 3, "YAML tag", false},

	{"name: a\nnode:\n  - address: a", 2, "did you mean nodes?", true},
	{"name: a\nnodes:\n  - addr: a", 3, "unknown key nodes[0].addr\n  fix: did you mean address?", true},
	{"# one\r\n# two\r\n" + base + "ssh:\r\n  key_file: k\r\n", 6, "did you mean keyFile?", true},
	{base + "ssh: {hostKey: strict}", 3, "did you mean hostKeys?", true},
	{base + "drain: {limit: true}", 3, "the nearest valid key is timeout", true},
	{base + "hooks: [{name: a, before: purge}]", 3, "hooks[0].run is missing", true},
	{base + "hooks: [{name: a, run: b}]", 3, "hooks[0].before is missing", false},
	{base + "hooks: [{name: Drain, before: purge, run: b}]", 3, "is the name of a step", false},
	{base + "hooks: [{name: 'a:b', before: purge, run: b}]", 3, "not a valid name", false},
	{base + "hooks: [{name: a, before: verify, run: b}]", 3, "use start or drain or purge or destroy", true},
	{base + "hooks: [{name: a, after: purge, run: b}]", 3, "use end", true},
	{base + "hooks: [{name: a, before: start, after: end, run: b}]", 3, "as well as before", false},
	{base + "hooks: [{name: a, before: start, role: master, run: b}]", 3, "use etcd or control-plane or worker", true},
	{base + "hooks: [{name: a, resource: a.b, once: true, run: b}]", 3, "runs for each instance", false},
	{base + "hooks: [{name: a, resource: a.b, role: etcd, run: b}]", 3, "a resource has no role", false},
	{base + "rescue: {dir: $HOME/backups}", 3, "starts with a variable", false},
	{base + "purge: {scope: none}\nrescue: {dir: backups}", 4, "no host is contacted", false},
	{base + "hooks: [{name: a, before: purge, resource: a.b, run: b}]", 3, "as well as before", false},
	{base + "hooks: [{name: a, resource: a.b, on: node, run: b}]", 3, "a resource has no node", false},
	{rancher + "hooks: [{name: a, resource: a.b, run: b}]", 4, "needs a terraform section", false},
	{base + "expires: 2027-01-15T18:00:00", 3, "a time without a zone is ambiguous", true},
	{base + "purge: {scope: all}", 3, "use containers or host or none", true},
	{"name: a\nnodes: [{address: a}]\npurge: {scope: none}", 3, "there is nothing to tear down", false},
	{base + "purge: {scope: none}\nhooks: [{name: a, before: drain, run: a}]", 4, "no host is contacted", false},

	{base + "nodes: []", 3, "nodes is empty", true},
	{base + "nodes:", 3, "nodes is empty", true},
	{base + "nodes: a", 3, "must be a list", true},
	{base + "nodes:\n  - 192.0.2.1", 4, "nodes[0] must be a section", true},
	{base + "rancher:\nprotect: true", 3, "rancher is empty", true},
	{base + "drain: {}", 3, "drain is empty", true},
	{base + "kubernetes: {context: a}", 3, "kubernetes.kubeconfig is missing", true},
	{base + "order: random", 3, "use drain-first or delete-first", true},
	{base + "ssh: {hostKeys: off}", 3, "use strict or accept-new", true},
	{base + "ssh: {port: 0}", 3, "not a port", true},
	{base + "ssh: {port: 65536}", 3, "not a port", true},
	{base + "ssh: {port: 22.5}", 3, "not a whole number", true},
	{base + "ssh: {user: [a]}", 3, "single value", true},
	{base + "ssh: {keyFile: ~bob/key}", 3, "another user's home", false},
	{base + "ssh: {keyFile: $HOME/key}", 3, "expands none", false},
	{base + "ssh: {bastion: {user: a}}", 3, "ssh.bastion.address is missing", true},
	{base + "drain: {timeout: 300}", 3, "a bare number is ambiguous", true},
	{base + "drain: {timeout: soon}", 3, "not a length of time", true},
	{base + "drain: {timeout: 0s}", 3, "more than zero", false},
	{base + "drain: {timeout: -5m}", 3, "more than zero", true},

	{base + "rancher: {cluster: a}", 3, "rancher.url is missing", true},
	{base + "rancher: {url: rancher.example.com}", 3, "not an https URL", true},
	{base + "rancher: {url: 'http://rancher.example.com'}", 3, "in the clear", false},
	{base + "rancher: {url: 'https://a:b@rancher.example.com'}", 3, "holds credentials", true},
	{base + "rancher: {url: 'https://rancher.example.com:99999'}", 3, "port out of range", false},
	{rancher + "  cluster: ''", 4, "rancher.cluster is empty", true},
	{rancher + "  token: x", 4, "rancher.tokenEnv or its file in rancher.tokenFile", true},
	{rancher + "  tokenEnv: $TOKEN", 4, "without $", true},
	{rancher + "  tokenEnv: A\n  tokenFile: b", 5, "as well as tokenEnv", true},
	{rancher + "order: delete-first", 4, "add kubernetes.kubeconfig", false},

	{base + "nodes: [{name: a}]", 3, "nodes[0].address is missing", true},
	{base + "nodes: [{address: rke@a}]", 3, "the user in ssh.user", false},
	{base + "nodes: [{address: 'a:22'}]", 3, "the port in ssh.port", false},
	{base + "nodes: [{address: '[2001:db8::1]:22'}]", 3, "the port in ssh.port", false},
	{base + "nodes: [{address: 'ssh://a'}]", 3, "has a scheme", false},
	{base + "nodes: [{address: 192.0.2.011}]", 3, "not a valid IP address", false},
	{base + "nodes: [{address: 192.0.2.0/24}]", 3, "not a host's address", false},
	{base + "nodes: [{address: a, name: a b}]", 3, "not a node's name", false},
	{base + "nodes: [{address: a, dockerSocket: docker.sock}]", 3, "absolute path", true},
	{base + "nodes:\n- address: a\n- {address: A., ssh: {port: 22}}", 5, "same address and port as nodes[0]", false},
	{base + "nodes:\n- address: 2001:db8::1\n- address: 2001:DB8:0::1", 5, "same address and port", false},
	{base + "nodes:\n- {address: a, name: x}\n- {address: b, name: x}", 5, "also the name of nodes[0]", false},
	{base + "nodes: [{address: a, resources: [vm]}]", 3, "nodes[0].resources[0] is not the address", false},

	{"name: a\nterraform: {all: true}", 2, "terraform.dir is missing", true},
	{"name: a\nterraform: {dir: ., all: true, targets: [a.b]}", 2, "as well as targets", true},
	{"name: a\nterraform: {dir: ., targets: [a.b], keep: [a.b]}", 2, "also terraform.targets[0]", false},
	{"name: a\nterraform:\n  dir: .\n  targets:\n    - a.b\n    - a.b[x]", 6, "terraform.targets[1] is not the address", false},
}

func TestAMistakeIsReportedOnceWithItsLineAndFix(t *testing.T) {
	for _, m := range mistakes {
		t.Run(m.want, func(t *testing.T) {
			_, err := parse(m.text)
			found, ok := errors.AsType[spec.Errors](err)
			require.True(t, ok, "got %v", err)
			require.Len(t, found, 1)
			assert.Contains(t, found.Error(), m.want)
			assert.Equal(t, m.line, found[0].Line)
			assert.NotEmpty(t, found[0].Fix)
		})
	}
}

func TestAllMistakesComeTogetherInOrder(t *testing.T) {
	_, err := parse("order: sideways\nnamee: a\nnodes:\n  - address: a\n    ssh: {port: x}\n")
	assert.EqualError(t, err, `sundown.yaml:1: order has an unknown value
  fix: use drain-first or delete-first
sundown.yaml:2: unknown key namee
  fix: did you mean name?
sundown.yaml:5: nodes[0].ssh.port is not a whole number
  fix: write it in digits only`)
}

func TestNoErrorQuotesASecret(t *testing.T) {
	const secret = "q7vz9k2m4xw8b6n5c3j7h2g9f4d8s6l5p2r7t9w4z6x8v5b2n7m4k9"
	for _, line := range []string{
		"  token: @", "  secretKey: @", "  password: @", "  tokenEnv: @", "  tokenEnv: token-abcde:@", "  tokenFile: token-abcde:@",
		"  timeout: @", "  @: x", "  token:@", "  token: \"@", "  token: |@", "  token: *@", "  token: !@", "  token: a: @", "  token: [@",
		"ssh: {password:@}", "ssh: {key: @}", "ssh: {port: @}", "ssh: {user: 'root:@'}", "order: @", "protect: @",
		"ssh:\n  keyFile: |\n    -----BEGIN KEY-----\n    @", "ssh:\n  keyFile: -----BEGIN KEY-----\n    @",
		"kubernetes:\n  kubeconfig: |\n    users:\n    - token: @",
		"nodes: [{address: 'root:@@host'}]", "terraform: {dir: ., targets: [@]}",
	} {
		_, err := parse(rancher + strings.Replace(line, "@", secret, 1))
		if assert.Error(t, err, line) {
			assert.NotContains(t, err.Error(), secret[:8], line)
		}
	}
	for _, url := range []string{"https://a:" + secret + "@example.com", "https://example.com?token=" + secret, "https://a:" + secret} {
		_, err := parse("name: a\nrancher:\n  url: " + url)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), secret[:8])
	}
}

func TestASpecBuiltInGoIsValidatedToo(t *testing.T) {
	err := spec.Spec{Name: "a", Nodes: []spec.Node{{Address: "a", SSH: spec.SSH{Port: -1}}}}.Validate()
	assert.Equal(t, spec.Errors{{Key: "nodes[0].ssh.port", Message: "nodes[0].ssh.port is not a port", Fix: "use a number from 1 to 65535"}}, err)
}

func TestANameIsSafeAsAFileName(t *testing.T) {
	for _, name := range []string{"a", "7", "Prod_eu-1.2", strings.Repeat("a", 63)} {
		assert.NoError(t, spec.ValidateName(name), name)
	}
	for _, name := range []string{"", ".", "..", "-a", "a/b", "a b", "a\n", "é", strings.Repeat("a", 64)} {
		assert.Error(t, spec.ValidateName(name), name)
	}
}
