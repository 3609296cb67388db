package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/files"
)

// file is a source whose format is known. A Terraform folder has no text.
type file struct {
	path   string
	format Format
	text   []byte
}

const fixPath = "name a Terraform folder or state, RKE's cluster.yml or .rkestate, k0sctl's or KubeOne's file, or an Ansible inventory"

func open(path string) (file, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if path, err = usualFile(path); err != nil {
			return file{}, err
		}
	}
	text, err := readText(path, files.MaxState)
	if err != nil {
		return file{}, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return file{}, problem(fixPath, "%s is empty", path)
	}
	f := file{path: path, text: text}
	f.format, err = f.detectFormat()
	return f, err
}

var usualName = regexp.MustCompile(`^((cluster|k0sctl|kubeone)\.ya?ml|(hosts|inventory)(\.ini|\.ya?ml)?)$`)

// usualFile finds the one source in a folder that is not Terraform's.
func usualFile(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", unreadable(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !usualName.MatchString(e.Name()) })
	switch len(entries) {
	case 0:
		return "", problem(fixPath, "%s holds no Terraform configuration, cluster.yml, k0sctl.yaml, kubeone.yaml or inventory", dir)
	case 1:
		return filepath.Join(dir, entries[0].Name()), nil
	}
	return "", problem("name the file that you mean", "%s holds both %s and %s", dir, entries[0].Name(), entries[1].Name())
}

// readText reads only regular files, since a source is read again whenever one of its keys is needed.
func readText(path string, limit files.Limit) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, problem("save it as a file, and name that", "%s is not a regular file", path)
	case info.Size() > int64(limit):
		return nil, tooLarge(path, limit)
	}
	text, err := files.ReadText(path, limit)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return text, nil
}

// unreadable unwraps a PathError, which would repeat the path.
func unreadable(path string, err error) error {
	return problem(fixPath, "cannot read %s: %v", path, cmp.Or(errors.Unwrap(err), err))
}

func tooLarge(path string, limit files.Limit) error {
	return problem("check that this is the right file", "%s is larger than its limit of %s", path, limit)
}

// jsonErrorPlace returns the file's path, with the line of its JSON syntax error if it has one.
func (f file) jsonErrorPlace() string {
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.text, new(struct{}))); ok {
		return fileLine(f.path, lineAt(f.text, int(syntaxErr.Offset)))
	}
	return f.path
}

// Format is the kind of file or folder that a source is.
type Format int

// The formats.
const (
	TerraformFolder Format = iota
	TerraformState
	RKEConfig
	RKEState
	Inventory
	Kubeconfig
	K0sctl
	KubeOne
	// KubeOneOutputs is what `terraform output -json` prints for KubeOne.
	KubeOneOutputs
)

// These match the first line of a file that is neither blank nor a comment.
var (
	contentLine = regexp.MustCompile(`(?m)(?:^|\r)[ \t]*([^\s#;][^\r\n]*)`)
	// iniLine is a section's heading, or a host with its variables.
	iniLine = regexp.MustCompile(`^(\[[\w.:-]+\]|[\w\[]([[:graph:]]*[^\s:])?(\s+\w+=.*)?)\s*([#;].*)?$`)
	// yamlLine also matches JSON, the directives of a template and a Markdown code fence.
	yamlLine = regexp.MustCompile(`^(---|[{%<$\x60]|[\w"'-]+\s*:)`)
)

// brokenOutputs knows KubeOne's outputs when they are not valid JSON, so that their reader can name the line.
var brokenOutputs = regexp.MustCompile(`(?s)^\s*\{.*"` + kubeOneHostsOutput + `"\s*:`)

// detectFormat goes by a file's structure. Only a state is also known by its extension, so that its reader can say that it is cut short.
func (f file) detectFormat() (Format, error) {
	var keys struct {
		TerraformVersion           *string `json:"terraform_version"`
		DesiredState, CurrentState *struct{}
		KubeOneHosts               *struct{} `json:"kubeone_hosts"`
	}
	switch extension := filepath.Ext(f.path); {
	case extension == ".tfstate", json.Unmarshal(f.text, &keys) == nil && keys.TerraformVersion != nil:
		return TerraformState, nil
	case extension == ".rkestate", keys.DesiredState != nil, keys.CurrentState != nil:
		return RKEState, nil
	case len(f.text) > int(files.MaxSource):
		return 0, tooLarge(f.path, files.MaxSource)
	case keys.KubeOneHosts != nil, brokenOutputs.Match(f.text) && !json.Valid(f.text):
		return KubeOneOutputs, nil
	case bytes.HasPrefix(f.text, []byte("#!")):
		return 0, problem("if it is an inventory, save what it lists with `"+ansible+" --inventory FILE --list --yaml`, and name that file",
			"%s is a script, and Sundown runs none", f.path)
	}
	switch first := contentLine.FindSubmatch(f.text); {
	case first == nil:
		return 0, problem(fixPath, "%s holds only comments", f.path)
	case iniLine.Match(first[1]), f.isVault():
		return Inventory, nil
	case yamlLine.Match(first[1]):
		return f.detectYAMLFormat()
	}
	return 0, f.unknownFormat()
}

func (f file) detectYAMLFormat() (Format, error) {
	// k0sctl's file may be YAML only once its variables are expanded, and its Cluster may be any of the documents.
	if bytes.Contains(f.text, []byte(k0sctlGroup)) {
		if clusters, err := k0sctlDocuments(f); err != nil || len(clusters) > 0 {
			return K0sctl, err
		}
	}
	document, err := parseYAML(f.path, f.text)
	if err != nil {
		return 0, err
	}
	root := entries(cmp.Or(document.Content...))
	switch kind := root["kind"]; {
	case kind != nil && kind.Value == "Config", root["contexts"] != nil, root["current-context"] != nil:
		return Kubeconfig, nil
	case isKind(root, "kubeone.", "KubeOneCluster"): // of kubeone.k8c.io, or formerly kubeone.io
		return KubeOne, nil
	case root["apiversion"] != nil: // such as kind's file
	case root["plugin"] != nil, slices.ContainsFunc(slices.Collect(maps.Values(root)), isAnsibleGroup):
		return Inventory, nil
	case root["nodes"] != nil:
		return RKEConfig, nil
	}
	return 0, f.unknownFormat()
}

func isKind(root map[string]*yaml.Node, group, kind string) bool {
	return root["apiversion"] != nil && strings.HasPrefix(root["apiversion"].Value, group) && root["kind"] != nil && strings.EqualFold(root["kind"].Value, kind)
}

// isAnsibleGroup tells a group from other tools' sections with a key "hosts", in which that is a list.
func isAnsibleGroup(n *yaml.Node) bool {
	group := entries(n)
	members := cmp.Or(group["hosts"], group["children"])
	return members != nil && members.Kind != yaml.SequenceNode
}

// entries returns a mapping's values by lower-case key, and nothing for any other node.
func entries(n *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	if n != nil && n.Kind == yaml.MappingNode {
		for entry := range slices.Chunk(n.Content, 2) {
			values[strings.ToLower(entry[0].Value)] = cmp.Or(entry[1].Alias, entry[1])
		}
	}
	return values
}

func (f file) unknownFormat() error {
	return problem(fixPath+"; or list the hosts in the spec, under nodes", "%s is not a format that Sundown reads", f.path)
}
