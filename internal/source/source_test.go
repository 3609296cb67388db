package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/samples"
)

var reader = &Reader{IsRoot: terraform.IsRoot, UsesOpenTofu: terraform.InitialisedByOpenTofu, ReadFolder: terraform.ReadFolder, PlanRKE: terraform.PlanRKE}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

func nodesOf(t *testing.T, from string) []spec.Node {
	t.Helper()
	found, err := reader.Nodes(t.Context(), facts.OriginOf(spec.Spec{}, from))
	require.NoError(t, err)
	return found.Nodes
}

func refusal(t *testing.T, from string) string {
	t.Helper()
	_, err := reader.Nodes(t.Context(), facts.OriginOf(spec.Spec{}, from))
	var p spec.Problem
	require.ErrorAs(t, err, &p)
	assert.NotEmpty(t, p.Fix)
	assert.NotContains(t, err.Error()+p.Fix, "SECRET")
	return err.Error()
}

// secretAt reads what a reference names, as a process would that has not read its source before.
func secretAt(t *testing.T, reference string) string {
	t.Helper()
	ref, ok := facts.ParseInline(reference)
	require.True(t, ok, reference)
	reader.cache.Clear()
	text, err := reader.Secret(t.Context(), ref)
	require.NoError(t, err)
	return text
}

func TestClusterYMLIsReadHoweverItWasSaved(t *testing.T) {
	clean := sample(t, "cluster.yml")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"bare port": strings.ReplaceAll(clean, `"2222"`, "2222"), "other case": strings.ReplaceAll(clean, "user:", "User:"),
		"null": strings.ReplaceAll(clean, `""`, ""), "CR": strings.ReplaceAll(clean, "\n", "\r"), "marker": "---\n" + clean,
	} {
		path := samples.Save(t, "prod.yaml", text)
		assert.Equal(t, []spec.Node{
			{Address: "192.0.2.11", Name: "master-1", DockerSocket: "/var/run/docker.sock",
				SSH: spec.SSH{User: "rke", Port: 22, KeyFile: filepath.Join(filepath.Dir(path), "keys/master")}},
			{Address: "worker.example.com", DockerSocket: rkeSocket, SSH: spec.SSH{User: "ops", Port: 2222, KeyFile: "/keys/shared"}},
		}, nodesOf(t, path), name)
	}
}

func TestWhatClusterYMLDoesNotSayIsLeftToTheSpec(t *testing.T) {
	for _, text := range []string{
		"nodes: [{address: 192.0.2.11}]",
		"ssh_agent_auth: true\nssh_key_path: ~/.ssh/id_rsa\nnodes:\n  - address: 192.0.2.11\n",
		"common: &common {address: 192.0.2.11}\nnodes:\n  - <<: *common\n",
	} {
		assert.Equal(t, []spec.Node{{Address: "192.0.2.11", DockerSocket: rkeSocket}}, nodesOf(t, samples.Save(t, "cluster.yml", text)))
	}
}

func TestAnRKEStateGivesTheNodesOfItsDesiredAndCurrentState(t *testing.T) {
	path := samples.Save(t, "cluster.rkestate", sample(t, "cluster.rkestate"))
	nodes := nodesOf(t, path)
	require.Len(t, nodes, 2)
	assert.Equal(t, "rke", nodes[0].SSH.User)
	assert.Equal(t, "SECRET-KEY", secretAt(t, nodes[0].SSH.KeyFile))
	assert.Equal(t, spec.Node{Address: "192.0.2.12", Name: "worker-2", DockerSocket: rkeSocket, SSH: spec.SSH{User: "rke", Port: 22, KeyFile: "/keys/old"}}, nodes[1])
	text, err := reader.Kubeconfig(t.Context(), facts.Origin{Path: path})
	require.NoError(t, err)
	assert.Equal(t, "SECRET-KUBECONFIG", text)
}

func TestAKeyThatWasChangedOrRemovedIsReadAgain(t *testing.T) {
	path := samples.Save(t, "cluster.yml", "nodes: [{address: 192.0.2.11, ssh_key: first, ssh_cert: cert}]")
	login := nodesOf(t, path)[0].SSH
	assert.Equal(t, "cert", secretAt(t, login.CertFile))
	ref, _ := facts.ParseInline(login.KeyFile)

	require.NoError(t, os.WriteFile(path, []byte("nodes: [{address: 192.0.2.11, ssh_key: second}]"), 0o600))
	text, err := reader.Secret(t.Context(), ref)
	require.NoError(t, err)
	assert.Equal(t, "second", text)

	require.NoError(t, os.WriteFile(path, []byte("nodes: [{address: 192.0.2.11}]"), 0o600))
	_, err = reader.Secret(t.Context(), ref)
	assert.ErrorContains(t, err, "no longer holds key/")
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"nodes:\n- address: {{ ip }}\n":                             "cluster.yml:2: address is a template",
		"nodes:\n- address: '{{ ip }}'\n":                           "cluster.yml:2: address is a template",
		"nodes:\n- address: {{ prefix }}.11\n":                      "cluster.yml:2: the file is a template",
		"nodes:\n- address: a\n  user: ${user}\n":                   "cluster.yml:3: user is a template",
		"nodes:\n- address: $NODE\n":                                "cluster.yml:2: address is a template",
		"nodes:\n{% for n in all %}\n- address: a\n{% endfor %}\n":  "cluster.yml:2: the file is a template",
		"nodes:\n%{ for n in all ~}\n- address: a\n":                "cluster.yml:2: the file is a template",
		"nodes:\n- address: a\n  port: ssh\n":                       "cluster.yml:2: the port is not a port",
		"nodes:\n- address: a\n- user: rke\n":                       "cluster.yml:3: the address is missing",
		"nodes:\n- address: a\n- address: A\n":                      "cluster.yml:3: the address has the same address and port as",
		"nodes:\n- address: a\n  ssh_key_path: -----BEGIN SECRET\n": "cluster.yml:2: the keyFile holds a key",
		"nodes:\n- address: a\n  ssh_key_path: \"a\\nSECRET\"\n":    "cluster.yml:2: the keyFile holds several lines",
		"nodes:\n- address: a\n  user: [a]\n":                       "line 3: a list or a section",
		"nodes:\n- address: a\nbastion_host: SECRET\n":              "line 3: cannot unmarshal",
		"nodes:\n- address: a\n  ssh_key: \"SECRET\n":               "is not valid: line",
		"```yaml\nnodes: [{address: a}]\n```\n":                     "cluster.yml:1: there is a Markdown code fence",
		"cluster_name:\u00a0a\nnodes: [{address: a}]\n":             "cluster.yml:1: there is a Markdown code fence or a no-break space",
		"nodes: []\n": "names no node",
		"nodes:\n- address: a\n" + strings.Repeat("#", int(files.MaxSource)):  "limit of 4 MiB",
		"nodes: [{address: a}]\nx: {" + strings.Repeat("a: 1,", 6000) + "}\n": "more than 5000 keys",
		"nodes: [{address: a}]\n" + aliasBomb():                               "once its aliases are expanded",
		"nodes: [" + strings.Repeat("{address: a},", 1001) + "]\n":            "the limit is 1000",
		"nodes: " + strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000): "max depth",
	} {
		assert.Contains(t, refusal(t, samples.Save(t, "cluster.yml", text)), want)
	}
}

func aliasBomb() string {
	text := "a: &a [x]\n"
	for c := 'b'; c <= 'z'; c++ {
		text += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "]\n"
	}
	return text
}

func TestWhatIsNoSourceIsRefusedUnread(t *testing.T) {
	huge := samples.Save(t, "terraform.tfstate", "")
	require.NoError(t, os.Truncate(huge, int64(files.MaxState)+1))
	for from, want := range map[string]string{
		huge:                                    "limit of 256 MiB",
		samples.Save(t, "hosts", "\n"):          "is empty",
		os.DevNull:                              "not a regular file",
		t.TempDir():                             "holds no Terraform configuration",
		filepath.Join(t.TempDir(), "typo"):      "no such file",
		samples.Save(t, "hosts", "#!/bin/sh\n"): "is a script",
		samples.Save(t, "hosts.yml", aliasBomb()): "once its aliases are expanded",
		samples.Save(t, "a.tfstate", `{"SECRET`):  "not a whole Terraform state",
		samples.Save(t, "a.rkestate", `{"SECRET`): "a.rkestate:1: this is not a whole RKE state",
		"testdata/kubeconfig.yaml":                "is a kubeconfig",
		"testdata/cluster.yml#rke_cluster.a":      "is not Terraform's",
	} {
		assert.Contains(t, refusal(t, from), want)
	}
}

func TestAnotherToolsFileIsNotTakenForASource(t *testing.T) {
	for name, text := range map[string]string{
		"kind.yaml":    "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes:\n- role: worker\n",
		"values.yaml":  "ingress:\n  hosts:\n  - app.example.com\n",
		"site.yml":     "---\n- hosts: all\n  tasks: []\n",
		"outputs.json": `{"address": {"value": "192.0.2.11"}}`,
		"main.tf":      "resource \"terraform_data\" \"a\" {}\n",
		"notes.txt":    "The nodes are in the other file.\n",
	} {
		assert.Contains(t, refusal(t, samples.Save(t, name, text)), name+" is not a format that Sundown reads")
	}
}

func TestAFormatIsToldByStructureAndNotByName(t *testing.T) {
	for text, want := range map[string]Format{
		sample(t, "two.tfstate"):                     TerraformState,
		sample(t, "cluster.rkestate"):                RKEState,
		sample(t, "cluster.yml"):                     RKEConfig,
		sample(t, "kubeconfig.yaml"):                 Kubeconfig,
		sample(t, "hosts.ini"):                       Inventory,
		sample(t, "hosts.yml"):                       Inventory,
		`{"nodes": [{"address": "a"}]}`:              RKEConfig,
		"nodes:\n  hosts:\n    a: {address: b}\n":    Inventory,
		"plugin: amazon.aws.aws_ec2\n":               Inventory,
		"; ranges\nnode[01:03]:2222 a='b: c'\n":      Inventory,
		"all:\n  children:\n    a: {hosts: {b: }}\n": Inventory,
		"2001:db8::1\r\n":                            Inventory,
	} {
		f, err := open(samples.Save(t, "file", text))
		require.NoError(t, err, text)
		assert.Equal(t, want, f.format, text)
	}
}
