package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/files"
)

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
