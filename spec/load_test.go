package spec_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sundown/sundown/spec"
)

func parse(text string) (spec.Spec, error) {
	return spec.Parse([]byte(text), "sundown.yaml", "/srv/specs")
}

func mustParse(t *testing.T, text string) spec.Spec {
	t.Helper()
	s, err := parse(text)
	require.NoError(t, err)
	return s
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func TestEveryKeyIsRead(t *testing.T) {
	t.Setenv("HOME", "/home/ops")
	want := spec.Spec{
		Version: 1, Name: "staging",
		Rancher: &spec.Rancher{
			URL: "https://rancher.example.com", Cluster: "c-7x2kq", TokenFile: "/srv/specs/secrets/token",
			CAFile: "/srv/specs/rancher-ca.pem", Timeout: spec.Duration(45 * time.Minute),
		},
		Kubernetes: &spec.Kubernetes{Kubeconfig: "/srv/kube_config_cluster.yml", Context: "staging"},
		SSH: spec.SSH{
			User: "rke", Port: 2222, KeyFile: "/home/ops/.ssh/id_ed25519", CertFile: "/home/ops/.ssh/signed.pub",
			KnownHosts: "/dev/null", HostKeys: spec.HostKeysAcceptNew, Timeout: spec.Duration(20 * time.Second),
			Bastion: &spec.Bastion{Address: "jump.example.com", User: "ops", Port: 22, KeyFile: "/srv/specs/keys/jump", CertFile: "/srv/specs/keys/jump.crt"},
		},
		Nodes: []spec.Node{
			{
				Address: "192.0.2.11", Name: "worker-1", SSH: spec.SSH{User: "admin", KeyFile: "/srv/specs/keys/admin"},
				DockerSocket: "/run/docker.sock", Resources: []string{`proxmox_vm_qemu.node["a"]`},
			},
			{Address: "2001:db8::12"},
		},
		Terraform: &spec.Terraform{
			Dir: "/srv/specs/infra", Workspace: "default", VarFiles: []string{"/srv/specs/staging.tfvars"}, Binary: "/srv/specs/bin/tofu",
			Targets: []string{"module.nodes", "aws_instance.node[0]"}, Keep: []string{"module.dns"},
		},
		Order: spec.OrderDeleteFirst, Drain: spec.Drain{Timeout: spec.Duration(90 * time.Minute)},
		Purge: spec.Purge{Scope: spec.ScopeContainers}, Protect: true,
	}
	assert.Equal(t, want, mustParse(t, sample(t, "full.yaml")))
	assert.Equal(t, want, mustParse(t, sample(t, "full.json")))
	assert.NoError(t, want.Validate())
}

var minimalSpecs = []string{
	"{name: a, rancher: {url: 'http://127.0.0.1:8080', tokenEnv: MY_TOKEN}}",
	"{name: a, kubernetes: {kubeconfig: config}}",
	"{name: a, nodes: [{address: node-1}, {address: node-1, ssh: {port: 2222}}]}",
	"{name: a, terraform: {dir: ., binary: tofu, all: true, keep: []}}",
}

func TestANameAndOneSectionAreEnough(t *testing.T) {
	assert.Equal(t, "a", mustParse(t, minimalSpecs[0]).Rancher.Cluster)
	assert.Equal(t, spec.Spec{Name: "a", Kubernetes: &spec.Kubernetes{Kubeconfig: "/srv/specs/config"}}, mustParse(t, minimalSpecs[1]))
	assert.Len(t, mustParse(t, minimalSpecs[2]).Nodes, 2)
	assert.Equal(t, &spec.Terraform{Dir: "/srv/specs", Binary: "tofu", All: true}, mustParse(t, minimalSpecs[3]).Terraform)
}

func TestAParsedSpecSurvivesJSON(t *testing.T) {
	awkward := `{name: '007', terraform: {dir: 'é <&> \ # "x" 🌇', workspace: 'null', targets: ['a.b["<\\>"]']}}`
	for _, text := range append([]string{sample(t, "full.yaml"), awkward}, minimalSpecs...) {
		want := mustParse(t, text)
		data, err := json.Marshal(want)
		require.NoError(t, err)
		got, err := spec.Parse(data, "input", "/elsewhere")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestEveryEscapeOfJSONIsRead(t *testing.T) {
	assert.Equal(t, "/a/é🌇", mustParse(t, `{"name": "a", "terraform": {"dir": "\/a\/\u00e9\ud83c\udf07"}}`).Terraform.Dir)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			require.NoError(t, err)
			return encoded
		}
	}
	savings := map[string]func(string) string{
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"CR":              strings.NewReplacer("\n", "\r").Replace,
		"BOM":             func(s string) string { return "\uFEFF" + s },
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"blank lines":     strings.NewReplacer("\n", "\n\n").Replace,
		"trailing spaces": strings.NewReplacer("\n", "  \n").Replace,
		"markers":         func(s string) string { return "---\n" + s + "---\n# end\n" },
		"directive":       func(s string) string { return "%YAML 1.2\n---\n" + s + "...\n" },
		"quoted numbers":  strings.NewReplacer("2222", `"2222"`, "true", `"true"`).Replace,
		"decimal numbers": strings.NewReplacer("2222", "2222.0").Replace,
		"capital values":  strings.NewReplacer("delete-first", "Delete-First", "accept-new", "ACCEPT-NEW", "1h30m", "1H 30M").Replace,
		"capital keys": func(s string) string {
			return regexp.MustCompile(`[a-zA-Z]+"?:\s`).ReplaceAllStringFunc(s, strings.ToUpper)
		},
	}
	for _, file := range []string{"full.yaml", "full.json"} {
		clean := sample(t, file)
		for name, save := range savings {
			t.Run(file+"/"+name, func(t *testing.T) { assert.Equal(t, mustParse(t, clean), mustParse(t, save(clean))) })
		}
	}
	indented := sample(t, "full.json")
	assert.Equal(t, mustParse(t, indented), mustParse(t, strings.ReplaceAll(indented, "  ", "\t")), "JSON with tabs")
}

func TestANameIsReadAsItWasTyped(t *testing.T) {
	for _, name := range []string{"007", "1.10", "1e3", "0x1F", "1_000", "2027-01-15", "true", "No"} {
		for _, prefix := range []string{"", "!!str ", ">\n  "} {
			assert.Equal(t, name, mustParse(t, "name: "+prefix+name+"\nterraform: {dir: .}").Name)
		}
	}
}

func TestProtectIsNeverMisreadAsFalse(t *testing.T) {
	const rest = "name: a\nterraform: {dir: .}\n"
	for _, line := range []string{"protect: yes", "protect: 'true'", "protect: On", "protect: Y", "PROTECT: TRUE", "<<: {protect: true}"} {
		assert.True(t, mustParse(t, rest+line).Protect, line)
	}
	for _, line := range []string{"protect: no", "protect: 'false'"} {
		assert.False(t, mustParse(t, rest+line).Protect, line)
	}
	for _, line := range []string{
		"protect:", "protect: 1", "protect: ture", "protect: [true]", "protect:true", "protected: true", "  protect: true",
		"protect: true\nProtect: false", "---\nprotect: true", "---\n---\nprotect: true", "...\nprotect: true",
	} {
		_, err := parse(rest + line)
		assert.Error(t, err, line)
	}
}

func TestAnchorsAndMergesAreFollowed(t *testing.T) {
	s := mustParse(t, `
name: a
nodes:
  - address: a
    ssh: &login {user: admin, port: 2222}
  - address: b
    ssh: *login
  - address: c
    ssh:
      <<: *login
      port: 22
`)
	assert.Equal(t, spec.SSH{User: "admin", Port: 2222}, s.Nodes[1].SSH)
	assert.Equal(t, spec.SSH{User: "admin", Port: 22}, s.Nodes[2].SSH)
}

func TestLoadStartsPathsAtTheFilesFolder(t *testing.T) {
	s, err := spec.Load("testdata/full.yaml")
	require.NoError(t, err)
	want, err := filepath.Abs("testdata/infra")
	require.NoError(t, err)
	assert.Equal(t, want, s.Terraform.Dir)
}

func TestLoadNamesAFileThatIsMissing(t *testing.T) {
	_, err := spec.Load("absent.yaml")
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorAs(t, err, new(spec.Errors))
	assert.EqualError(t, err, "absent.yaml: cannot read the spec: no such file or directory\n  fix: name a readable spec with -f FILE")
}

func TestSSHIsMergedKeyByKey(t *testing.T) {
	defaults := mustParse(t, sample(t, "full.yaml")).SSH
	assert.Equal(t, defaults, spec.SSH{}.Over(defaults))
	assert.Equal(t, defaults, defaults.Over(spec.SSH{User: "other", Port: 1, Bastion: &spec.Bastion{Address: "other"}}))

	want := defaults
	want.User, want.KeyFile, want.CertFile = "admin", "/keys/admin", ""
	assert.Equal(t, want, spec.SSH{User: "admin", KeyFile: "/keys/admin"}.Over(defaults), "a certificate stays with its key")
}
