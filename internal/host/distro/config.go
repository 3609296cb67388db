package distro

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/spec"
)

// ReadSettings finds the options of d in one of its files.
func ReadSettings(d *Distribution, file, text string) (Settings, error) {
	text, pairs, err := splitConfig(file, text)
	if err != nil {
		// The parser's message quotes the file, which holds the cluster's token.
		return nil, spec.Problem{
			Code:    spec.CodeUnsafeFolder,
			Message: fmt.Sprintf("%s is not valid YAML, so there is no telling where %s keeps its data", file, d.Name),
			Fix:     "fix that file on the host",
		}
	}
	var found Settings
	for _, o := range d.Options {
		for _, name := range o.names {
			for _, value := range append(pairs[name], flagValues(name, text)...) {
				if set := newSetting(d, o, value); !slices.Contains(o.Defaults, set.Value) && !dockerShim.MatchString(set.Value) {
					found = found.With(set)
				}
			}
		}
	}
	return found, nil
}

func newSetting(d *Distribution, o option, value string) facts.Setting {
	if o.Variable == SocketVariable {
		value = cri.SocketPath(value)
	}
	if len(value) > 1 {
		value = strings.TrimSuffix(value, "/")
	}
	return facts.Setting{Distribution: d.Name, Name: o.names[0], Variable: o.Variable, Value: value}
}

var (
	// Pods behind these sockets are Docker's containers.
	dockerShim  = regexp.MustCompile(`/(cri-dockerd|dockershim)\.sock$`)
	commentLine = regexp.MustCompile(`(?m)^\s*[#;].*$`)
	// K3s's installer puts each argument on a line of its own, in single quotes.
	continuation = regexp.MustCompile(`\\\r?\n`)
	shortDataDir = regexp.MustCompile(`(/k3s\s.*\s'?)-d\b`)
)

// splitConfig returns the text in which flags may stand and, of a YAML file, the top-level keys.
func splitConfig(file, text string) (string, map[string][]string, error) {
	text = string(files.Text([]byte(text)))
	if extension := path.Ext(file); extension != ".yaml" && extension != ".yml" {
		text = continuation.ReplaceAllString(commentLine.ReplaceAllString(text, ""), " ")
		return shortDataDir.ReplaceAllString(text, "$1--data-dir"), nil, nil
	}
	var document lastKeyWins
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", nil, err
	}
	pairs := map[string][]string{}
	for key, value := range document {
		if value == nil {
			pairs[key] = append(pairs[key], "")
		} else if text, ok := value.(string); ok {
			pairs[key] = append(pairs[key], text)
		}
		// These hold flags: the kubelet's in RKE2 and K3s, and etcd's in its static pod.
		if key == "kubelet-arg" || key == "kubelet-arg+" || key == "spec" {
			for _, flag := range leaves(value) {
				name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
				pairs[name] = append(pairs[name], value)
			}
		}
	}
	return "", pairs, nil
}

// lastKeyWins is a YAML mapping that may set a key twice, as K3s and RKE2 allow.
type lastKeyWins map[string]any

func (m *lastKeyWins) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return errors.New("it is not a mapping of keys to values")
	}
	*m = lastKeyWins{}
	for entry := range slices.Chunk(n.Content, 2) {
		var value any
		if err := entry[1].Decode(&value); err != nil {
			return err
		}
		(*m)[entry[0].Value] = value
	}
	return nil
}

// leaves returns the strings of the form NAME=VALUE in a YAML value.
func leaves(value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		if strings.Contains(value, "=") {
			found = append(found, value)
		}
	case []any:
		for _, element := range value {
			found = append(found, leaves(element)...)
		}
	case map[string]any:
		for _, element := range value {
			found = append(found, leaves(element)...)
		}
	}
	return found
}

// flagValues finds --name=value, --name value and name=value, with or without quotes.
func flagValues(name, text string) []string {
	const value = `(?:'([^'\n]*)'|"([^"\s][^"\n]*)"|([^\s'"]*))`
	pattern := regexp.MustCompile(`'(?:--)?` + name + `=([^'\n]*)'|(?:^|[\s"'=])(?:--` + name + `['"]?[ \t]+|(?:--)?` + name + `=)` + value)
	var values []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		values = append(values, strings.Join(match[1:], ""))
	}
	return values
}

var serverLine = regexp.MustCompile(`(?m)^\s*(?:"?server"?:\s*|K3S_URL=)["']?(https://[^\s"',]+)`)

// ServerIn returns the host and port of the server that a file names.
func ServerIn(text string) string {
	match := serverLine.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	server, err := url.Parse(match[1])
	switch {
	case err != nil:
		return ""
	case server.Port() == "":
		return server.Host + ":443"
	}
	return server.Host
}
