package source

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
	"github.com/sundown/sundown/test/lab/tfstate"
)

const (
	k0sctlHead  = "apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: Cluster\nspec:\n  hosts:\n"
	kubeOneHead = "apiVersion: kubeone.k8c.io/v1beta3\nkind: KubeOneCluster\n"
)

var kubeOneNodes = []spec.Node{
	{Address: "192.0.2.11", Name: "cp-1", SSH: spec.SSH{User: "root", Port: 22, KeyFile: "/keys/edge"}},
	{Address: "203.0.113.12", SSH: spec.SSH{User: "ops", Port: 2222, Bastion: &spec.Bastion{Address: "198.51.100.1", User: "ops", Port: 2200, KeyFile: "/keys/bastion"}}},
}

func TestAnInstallersFileIsReadHoweverItWasSaved(t *testing.T) {
	for name, want := range map[string][]spec.Node{
		"kubeone.yaml": kubeOneNodes, "kubeone-output.json": kubeOneNodes,
		"k0sctl.yaml": {
			{Address: "192.0.2.11", SSH: spec.SSH{User: "root", KeyFile: "/keys/edge"}},
			{Address: "192.0.2.12", Name: "edge-2", SSH: spec.SSH{User: "ops", Port: 2222, Bastion: &spec.Bastion{Address: "198.51.100.1", User: "root", Port: 2200, KeyFile: "/keys/bastion"}}},
			{Address: "edge-3", SSH: spec.SSH{User: "core", Bastion: &spec.Bastion{Address: "198.51.100.2", User: "jump"}}},
		},
	} {
		clean := sample(t, name)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for how, text := range map[string]string{
			"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", "\r"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
			"blank lines": "\n" + strings.ReplaceAll(clean, "\n", "\n\n"), "trailing spaces": strings.ReplaceAll(clean, "\n", " \n"),
			"quoted numbers": regexp.MustCompile(`(?m): (\d+)(,?)$`).ReplaceAllString(clean, `: "$1"$2`),
		} {
			c, err := reader.Read(t.Context(), facts.Origin{Path: samples.Save(t, "file", text)})
			require.NoError(t, err, "%s, %s", name, how)
			nodes, err := c.Nodes()
			require.NoError(t, err, "%s, %s", name, how)
			assert.Equal(t, want, nodes, "%s, %s", name, how)
			assert.Equal(t, "edge", c.Name)
			assert.Equal(t, c.ByKubeOne, strings.Contains(strings.Join(c.Notes, ""), "pool1"))
		}
	}
}

func TestK0sctlsVariablesComeFromTheEnvironment(t *testing.T) {
	t.Setenv("NET", "192.0.2")
	t.Setenv("PORT", "2222")
	path := samples.Save(t, "k0sctl.yaml", k0sctlHead+
		"  - &first\n    ssh: {address: ${NET}.11, port: $PORT, keyPath: keys/a$$b}\n    hooks: {apply: {before: ['echo ${']}}\n"+
		"  - <<: *first\n    ssh: {address: $NET.12}\n---\n")
	assert.Equal(t, []spec.Node{
		{Address: "192.0.2.11", SSH: spec.SSH{User: "root", Port: 2222, KeyFile: filepath.Join(filepath.Dir(path), "keys/a$b")}},
		{Address: "192.0.2.12", SSH: spec.SSH{User: "root"}},
	}, nodesOf(t, filepath.Dir(path)))
}

func TestK0sctlsRoutesAreFollowed(t *testing.T) {
	path := samples.Save(t, "k0sctl.yaml", k0sctlHead+
		"  - ssh: {address: a, bastion: {address: near-a, bastion: {address: near-us, user: ops}}}\n"+
		"  - openSSH: {address: b, configPath: ssh.cfg, options: {HostKeyAlias: other}}\n"+
		"  - ssh: {address: c, user: core, options: {ProxyJump: jump}}\n")
	nodes, dir := nodesOf(t, path), filepath.Dir(path)
	assert.Equal(t, facts.SSHArgs{Dir: dir, Jumps: []spec.Bastion{{Address: "near-us", User: "ops"}, {Address: "near-a", User: "root"}}}, argsOf(t, nodes[0]))
	assert.Equal(t, facts.SSHArgs{Dir: dir, ConfigFile: "ssh.cfg", Options: []string{"hostkeyalias=other"}}, argsOf(t, nodes[1]))
	assert.Equal(t, &spec.Bastion{Address: "jump", User: "core"}, nodes[2].SSH.Bastion)
}

func TestWhatAnInstallersFileCannotGiveIsNamedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		k0sctlHead + "  - winRM: {address: a, password: SECRET}\n":                               "file:5: this host is reached by WinRM",
		k0sctlHead + "  - localhost: {enabled: true}\n":                                          "file:5: this host is whichever machine",
		k0sctlHead + "  - localhost: true\n":                                                     "file:5: this host is whichever machine",
		k0sctlHead + "  - role: worker\n":                                                        "file:5: this host needs either",
		k0sctlHead + "  - ssh: {user: a}\n":                                                      "file:5: the address is missing",
		k0sctlHead + "  - ssh: SECRET\n":                                                         "line 5: cannot unmarshal",
		k0sctlHead + "  - ssh: {address: a, port: ssh}\n":                                        "file:5: the port is not a port",
		k0sctlHead + "  - ssh: {address: 192.0.2.1${SUNDOWN_TEST_UNSET}}\n":                      "file:5: address needs the variable $SUNDOWN_TEST_UNSET",
		k0sctlHead + "  - ssh: {address: '{{ ip }}'}\n":                                          "file:5: address is a template",
		k0sctlHead + "  - ssh: {address: a, bastion: {address: b, bastion: {port: 1}}}":          "file:5: the bastion.address",
		k0sctlHead + "  - ssh: {address: a, bastion: {options: {HostName: SECRET}, address: b}}": "file:5: this bastion has options",
		k0sctlHead + "  - ssh: &a {address: a, bastion: *a}\n":                                   "contains itself",
		k0sctlHead + "---\n" + k0sctlHead:                                                        "describes 2 clusters",
		k0sctlHead + aliasBomb():                                                                 "once its aliases are expanded",
		k0sctlHead + "# " + strings.Repeat("$a", maxReferences+1):                                "references to variables",
		k0sctlHead: "names no node",
		kubeOneHead + "staticWorkers: {hosts: [{publicAddress: a}]}\n":                      "lists no control plane hosts",
		kubeOneHead + "controlPlane: {hosts: [{publicAddress: a, sshUsername: '${user}'}]}": "file:3: sshUsername is a template",
		kubeOneHead + "controlPlane: {hosts: [{sshUsername: a}]}":                           "the address is missing",
		`{"kubeone_hosts": {},}`:                 "file:1: this is not valid JSON",
		`{"kubeone_hosts": {"value": "SECRET"}}`: "not the Terraform output that KubeOne reads",
	} {
		assert.Contains(t, refusal(t, samples.Save(t, "file", text)), want)
	}
}

func TestAFileThatOnlyMentionsK0sctlIsNotItsFile(t *testing.T) {
	assert.Len(t, nodesOf(t, samples.Save(t, "cluster.yml", "# apiVersion: k0sctl.k0sproject.io/v1beta1\nnodes: [{address: a}]\n")), 1)
}

func TestAStateForKubeOneGivesTheHostsOfItsOutputsThatStillExist(t *testing.T) {
	const (
		bastion = `hcloud_server.bastion {"ipv4_address":"198.51.100.1"}`
		first   = `hcloud_server.cp {"network":[{"ip":"203.0.113.11"}]}`
		second  = `unknown_server.worker {"ip":"203.0.113.12"}`
	)
	nodesIn := func(lines ...string) []spec.Node {
		text := strings.Replace(string(tfstate.File(t, lines...)), "{", `{"outputs": `+sample(t, "kubeone-output.json")+",", 1)
		return nodesOf(t, samples.Save(t, "terraform.tfstate", text))
	}
	assert.Equal(t, kubeOneNodes, nodesIn(bastion, first, second))
	assert.Equal(t, kubeOneNodes, nodesIn(), "Terraform may only describe the hosts")
	assert.Equal(t, kubeOneNodes[:1], nodesIn(bastion, first))
}
