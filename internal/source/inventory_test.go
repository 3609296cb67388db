package source

import (
	"encoding/json"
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

	t.Setenv("ANSIBLE_SSH_EXTRA_ARGS", "SECRET")
	assert.Regexp(t, `ansible.cfg:2: .*the option -E.*\n\$ANSIBLE_SSH_EXTRA_ARGS: .*a destination`,
		refusal(t, samples.Save(t, "hosts", "a\n", "ansible.cfg", "[ssh_connection]\nssh_args = -E log\n")))
}

// argsOf reads what a node's login reads from its source.
func argsOf(t *testing.T, n spec.Node) (args facts.SSHArgs) {
	require.NotNil(t, n.SSH.Bastion)
	ref, ok := facts.ParseInline(n.SSH.Bastion.Address)
	require.True(t, ok, n.SSH.Bastion.Address)
	text, err := reader.Secret(t.Context(), ref)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(text), &args))
	return args
}

func TestAnsiblesArgumentsCountInTheOrderThatItGivesThem(t *testing.T) {
	onPath(t, tools.Ansible)
	path := samples.Save(t, "hosts", "bastion ansible_user=ops\n[kube_node]\na ansible_user=late ansible_port=2222 ansible_ssh_common_args='-p 1 -i /key'\n",
		"ansible.cfg", "[ssh_connection]\nssh_args = -F ./ssh.cfg -o User=rke\n")
	n := nodesOf(t, path)[0]
	assert.Equal(t, spec.SSH{User: "rke", Port: 2222, KeyFile: "/key", Bastion: n.SSH.Bastion}, n.SSH)
	assert.Equal(t, facts.SSHArgs{Dir: filepath.Dir(path), ConfigFile: "./ssh.cfg", Jumps: []spec.Bastion{{Address: "bastion", User: "ops"}}}, argsOf(t, n))
}

func TestAnsibleIsGivenNoFileOverTheLimit(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, name := range []string{"ansible.cfg", "group_vars/all.yml", "host_vars/a/main.yml", "shared/all.yml"} {
		path := samples.Save(t, "hosts", "a\n", name, "")
		require.NoError(t, os.Truncate(filepath.Join(filepath.Dir(path), name), 3<<30))
		if filepath.Dir(name) == "shared" {
			require.NoError(t, os.Symlink("shared", filepath.Join(filepath.Dir(path), "group_vars")))
		}
		assert.Contains(t, refusal(t, path), filepath.Base(name)+": it is larger than 4 MiB")
	}
}

func TestAnsibleDoesNotInheritSundownsOwnSecrets(t *testing.T) {
	onPath(t, tools.Ansible)
	// The plugin looks the variables up in Ansible's own process.
	path := samples.Save(t, "hosts.yml", `plugin: generator
hosts:
  name: "{{ host }}-{{ lookup('env', 'SITE') }}{{ lookup('env', 'TEMPORAL_API_KEY') }}{{ lookup('env', 'SUNDOWN_WEBHOOK_URL') }}"
layers:
  host: [a]
`)
	t.Setenv("SITE", "berlin")
	t.Setenv("TEMPORAL_API_KEY", "key")
	t.Setenv("SUNDOWN_WEBHOOK_URL", "url")
	assert.Equal(t, "a-berlin", nodesOf(t, path)[0].Address)
}

func TestAnInventorysProxyCommandStaysInTheInventory(t *testing.T) {
	onPath(t, tools.Ansible)
	path := samples.Save(t, "hosts", "a\n[all:vars]\nansible_ssh_common_args=-o ProxyCommand='./tunnel --token SECRET %h'\n")
	nodes := nodesOf(t, path)
	require.Len(t, nodes, 1)
	address := nodes[0].SSH.Bastion.Address
	assert.NotContains(t, address, "SECRET")
	require.ErrorContains(t, spec.Spec{Name: "staging", Nodes: nodes}.Validate(), "bastion.address", "a spec cannot name a command")

	assert.Equal(t, facts.SSHArgs{Dir: filepath.Dir(path), Options: []string{"proxycommand=./tunnel --token SECRET %h"}}, argsOf(t, nodes[0]))
}

const vaulted = "$ANSIBLE_VAULT;1.1;AES256\n  6161\n"

func TestWhatAnInventoryHidesIsNamedWithItsLine(t *testing.T) {
	onPath(t, tools.Ansible)
	text := refusal(t, samples.Save(t, "hosts", "a ansible_host=192.0.2.1\nb ansible_host='{{ ip }}'\nc ansible_ssh_extra_args='-E SECRET'\n",
		"group_vars/all.yml", "---\nansible_user: !vault |\n  "+vaulted))
	assert.Regexp(t, `^\S*all.yml:2: ansible_user is encrypted.*\n\S*hosts:2: ansible_host is a template.*\n\S*hosts:3: ansible_ssh_extra_args has the option -E.*$`, text)

	assert.Contains(t, refusal(t, samples.Save(t, "hosts", "a\n", "group_vars/all/vault.yml", vaulted)), "vault.yml:1: the file is encrypted")
	assert.Contains(t, refusal(t, samples.Save(t, "hosts.ini", "[all]\na ansible_password=x SECRET\n")), "hosts.ini:2: Ansible cannot read")

	t.Setenv("PATH", t.TempDir())
	assert.Contains(t, refusal(t, samples.Save(t, "hosts", "a\n")), "ansible-inventory is not on PATH")
}

func routeOf(t *testing.T, text string) (*sshLogin, *facts.SSHArgs) {
	var args sshArgs
	require.NoError(t, args.addOptions(text), text)
	return args.route()
}

func TestAJumpHostIsFoundInArgumentsForSSH(t *testing.T) {
	for text, want := range map[string]*sshLogin{
		"-C -o ControlMaster=auto -c aes128-ctr":                 nil,
		"-J ops@[2001:db8::1]:2200":                              {Bastion: spec.Bastion{Address: "2001:db8::1", User: "ops", Port: 2200}},
		"-o 'ProxyJump ops@jump' -J ignored":                     {Bastion: spec.Bastion{Address: "jump", User: "ops"}},
		"-o ProxyCommand='ssh jump -l ops -i ~/key -qW [%h]:%p'": {Bastion: spec.Bastion{Address: "jump", User: "ops", KeyFile: "~/key"}},
	} {
		got, rest := routeOf(t, text)
		assert.Equal(t, want, got, text)
		assert.Nil(t, rest, text)
	}
}

func TestAnyOtherRouteIsLeftToSSH(t *testing.T) {
	cases := map[string]facts.SSHArgs{
		"-J jump":                             {Jumps: []spec.Bastion{{Address: "jump"}}},
		"-J a,b":                              {Options: []string{"proxyjump=a,b"}},
		"-oProxyJump=none -J ignored":         {Options: []string{"proxyjump=none"}},
		"-F ignored -CFssh.cfg":               {ConfigFile: "ssh.cfg"},
		"-b 192.0.2.7 -o HostName=a -J ops@b": {Options: []string{"bindaddress=192.0.2.7", "hostname=a"}, Jumps: []spec.Bastion{{Address: "b", User: "ops"}}},
	}
	for _, command := range []string{
		"tsh proxy ssh %r@%h:%p", "ssh a nc %h %p", "ssh -W other:22 a", "ssh -J a -W %h:%p b", "ssh -F c -W %h:%p b", "ssh -W %h:%p %r@a", "ssh -W %h:%p $JUMP",
	} {
		cases["-o ProxyCommand='"+command+"' -J ignored"] = facts.SSHArgs{Options: []string{"proxycommand=" + command}}
	}
	for text, want := range cases {
		bastion, got := routeOf(t, text)
		assert.Nil(t, bastion, text)
		assert.Equal(t, &want, got, text)
	}
	for _, text := range []string{"-E SECRET", "SECRET", "-W %h:%p", "-F", "-o 'open", "-o ProxyCommand="} {
		err := new(sshArgs).addOptions(text)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}
