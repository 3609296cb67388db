package source

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
	"github.com/sundown/sundown/test/lab/tools"
)

// onPath puts the tool first on PATH, and gives it an empty home.
func onPath(t *testing.T, tool tools.Tool) {
	t.Setenv("PATH", filepath.Dir(tools.Need(t, tool))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
}

func TestKubespraysInventoryGivesItsClusterAndItsBastion(t *testing.T) {
	onPath(t, tools.Ansible)
	path := samples.Save(t, "hosts.ini", sample(t, "hosts.ini"), "host_vars/node2.yml", "ansible_host: 192.0.2.12\n")
	found, err := reader.Nodes(t.Context(), facts.Origin{Path: filepath.Dir(path)})
	require.NoError(t, err)
	bastion := &spec.Bastion{Address: "jump.example.com", User: "ops", KeyFile: "/keys/shared"}
	assert.Equal(t, []spec.Node{
		{Address: "192.0.2.13", SSH: spec.SSH{Port: 2222, KeyFile: "/keys/shared", Bastion: bastion}},
		{Address: "node1", Name: "node1", SSH: spec.SSH{User: "rke", KeyFile: "/keys/shared", Bastion: bastion}},
		{Address: "192.0.2.12", Name: "node2", SSH: spec.SSH{User: "rke", KeyFile: "/keys/shared", Bastion: bastion}},
	}, found.Nodes)
	assert.Equal(t, []string{"in the inventory, but not treated as nodes: bastion, database"}, found.Notes)
}

func TestAnyOtherInventoryGivesEveryHostThatSSHReaches(t *testing.T) {
	onPath(t, tools.Ansible)
	t.Setenv("LC_ALL", "C")
	bastion := &spec.Bastion{Address: "jump.example.com", User: "ops", Port: 2200}
	assert.Equal(t, []spec.Node{
		{Address: "192.0.2.12", SSH: spec.SSH{User: "rke", Bastion: bastion}},
		{Address: "192.0.2.11", SSH: spec.SSH{User: "rke", Port: 2222, Bastion: bastion}},
	}, nodesOf(t, samples.Save(t, "hosts.yml", sample(t, "hosts.yml"))))
}

func TestARouteInAnsiblesSettingsIsTakenOrNamed(t *testing.T) {
	onPath(t, tools.Ansible)
	path := samples.Save(t, "hosts", "a\nb ansible_ssh_args=-C\n",
		"ansible.cfg", "[ssh_connection]\r\nssh_args = -o ControlMaster=auto\r\n  -J ops@jump ; the office\r\npipelining = true\r\n")
	assert.Equal(t, []spec.Node{{Address: "a", SSH: spec.SSH{Bastion: &spec.Bastion{Address: "jump", User: "ops"}}}, {Address: "b"}}, nodesOf(t, path))

	t.Setenv("ANSIBLE_SSH_EXTRA_ARGS", "-o HostName=SECRET")
	assert.Regexp(t, `ansible.cfg:2: .*the option -F.*\n\$ANSIBLE_SSH_EXTRA_ARGS: .*hostname`,
		refusal(t, samples.Save(t, "hosts", "a\n", "ansible.cfg", "[ssh_connection]\nssh_args = -F ssh.cfg\n")))
}

func TestAnInventorysProxyCommandStaysInTheInventory(t *testing.T) {
	onPath(t, tools.Ansible)
	path := samples.Save(t, "hosts", "a\n[all:vars]\nansible_ssh_common_args=-o ProxyCommand='./tunnel --token SECRET %h'\n")
	nodes := nodesOf(t, path)
	require.Len(t, nodes, 1)
	address := nodes[0].SSH.Bastion.Address
	assert.NotContains(t, address, "SECRET")
	require.ErrorContains(t, spec.Spec{Name: "staging", Nodes: nodes}.Validate(), "bastion.address", "a spec cannot name a command")

	ref, ok := facts.ParseInline(address)
	require.True(t, ok)
	script, err := reader.Secret(t.Context(), ref)
	require.NoError(t, err)
	assert.Equal(t, "cd "+filepath.Dir(path)+" && exec ./tunnel --token SECRET %h", script)
}

const vaulted = "$ANSIBLE_VAULT;1.1;AES256\n  6161\n"

func TestWhatAnInventoryHidesIsNamedWithItsLine(t *testing.T) {
	onPath(t, tools.Ansible)
	text := refusal(t, samples.Save(t, "hosts", "a ansible_host=192.0.2.1\nb ansible_host='{{ ip }}'\nc ansible_ssh_extra_args='-F SECRET'\n",
		"group_vars/all.yml", "---\nansible_user: !vault |\n  "+vaulted))
	assert.Regexp(t, `^\S*all.yml:2: ansible_user is encrypted.*\n\S*hosts:2: ansible_host is a template.*\n\S*hosts:3: ansible_ssh_extra_args has the option -F.*$`, text)

	assert.Contains(t, refusal(t, samples.Save(t, "hosts", "a\n", "group_vars/all/vault.yml", vaulted)), "vault.yml:1: the file is encrypted")
	assert.Contains(t, refusal(t, samples.Save(t, "hosts.ini", "[all]\na ansible_password=x SECRET\n")), "hosts.ini:2: Ansible cannot read")

	t.Setenv("PATH", t.TempDir())
	assert.Contains(t, refusal(t, samples.Save(t, "hosts", "a\n")), "ansible-inventory is not on PATH")
}

func TestAJumpHostIsFoundInArgumentsForSSH(t *testing.T) {
	for text, want := range map[string]*sshLogin{
		"-C -o ControlMaster=auto -oProxyJump=none":             nil,
		"-J ops@[2001:db8::1]:2200":                             {Bastion: spec.Bastion{Address: "2001:db8::1", User: "ops", Port: 2200}},
		"-o 'ProxyJump jump'":                                   {Bastion: spec.Bastion{Address: "jump"}},
		"-o ProxyCommand='ssh jump -l ops -i ~/key -W [%h]:%p'": {Bastion: spec.Bastion{Address: "jump", User: "ops", KeyFile: "~/key"}},
	} {
		got, err := parseJump(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, command := range []string{"tsh proxy ssh %r@%h:%p", "ssh a nc %h %p", "ssh -W other:22 a", "ssh -J a -W %h:%p b", "ssh -W %h:%p %r@a", "ssh -W %h:%p $JUMP"} {
		got, err := parseJump("-o ProxyCommand='" + command + "' -J ignored")
		require.NoError(t, err, command)
		assert.Equal(t, &sshLogin{proxy: command}, got)
	}
	for _, text := range []string{
		"-J a,b", "-F ssh.cfg", "-p 2222", "-o HostName=SECRET", "-o 'open", "-o ProxyCommand=",
	} {
		_, err := parseJump(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
