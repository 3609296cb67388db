package distro

import (
	"encoding/base64"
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
	c, err := parseConfig(d, file, text)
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
		for _, value := range c.values(o.names...) {
			set := newSetting(d, o, value)
			if (value != "" || !emptyIsUnset(d, set)) && !slices.Contains(o.Defaults, set.Value) && !dockerShim.MatchString(set.Value) {
				found = found.With(set)
			}
		}
	}
	return found, nil
}

// emptyIsUnset reports whether the distribution takes an empty value for its default, as most do. kubeadm before 1.34
// even writes one. But the kubelet's root, etcd's data and RKE2's are then relative to the working folder.
func emptyIsUnset(d *Distribution, set facts.Setting) bool {
	return set.Name != KubeletRoot.names[0] && set.Variable != EtcdVariable && (d != rke2 || set.Variable != DataVariable)
}

func newSetting(d *Distribution, o option, value string) facts.Setting {
	if d == K0s {
		value = k0sValue(value)
	}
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
	dockerShim  = regexp.MustCompile(`/(cri-dockerd|dockershim)\.sock$|^docker:`)
	commentLine = regexp.MustCompile(`(?m)^\s*[#;].*$`)
	// K3s's installer puts each argument on a line of its own, in single quotes.
	continuation = regexp.MustCompile(`\\\r?\n`)
	shortDataDir = regexp.MustCompile(`(/(?:k3s|rke2)\s.*\s['"]?)-d\b`)
	shortConfig  = regexp.MustCompile(`(/(?:k0s|k3s|rke2)\s.*\s['"]?)-c\b`)
	startsAsYAML = regexp.MustCompile(`^\s*(---|\{|["']?[\w+-]+["']?:\s)`)
)

// A config is one file of a distribution's. It has either keys or flags.
type config struct {
	// flags is the text of a unit, or of a file of variables.
	flags string
	// keys are the top-level ones of a YAML file, and the flags that those hold.
	keys map[string][]string
}

// values returns all that the file gives to an option with these names.
func (c config) values(names ...string) (values []string) {
	for _, name := range names {
		values = slices.Concat(values, c.keys[name], flagValues(name, c.flags))
	}
	return values
}

func (c config) sets(name, value string) bool { return slices.Contains(c.values(name), value) }

// flagText drops the comments, and puts each command on one line.
func flagText(text string) string {
	return continuation.ReplaceAllString(commentLine.ReplaceAllString(text, ""), " ")
}

func parseConfig(d *Distribution, file, text string) (config, error) {
	text = string(files.Text([]byte(text)))
	switch d {
	case K0s:
		if text = k0sFlags(file, text); file == k0sRuntimeConfig {
			return config{flags: text}, nil
		}
	case KubesprayEtcd:
		// Another etcd can have files of the same names.
		if _, ok := KubesprayMemberIn(text); !ok {
			return config{}, nil
		}
	}
	// A file that was moved can have any name.
	if extension := path.Ext(file); extension != ".yaml" && extension != ".yml" && (d.readsConfig(file) || !startsAsYAML.MatchString(flagText(text))) {
		return config{flags: shortConfig.ReplaceAllString(shortDataDir.ReplaceAllString(flagText(text), "$1--data-dir"), "$1--config")}, nil
	}
	var document lastKeyWins
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return config{}, err
	}
	keys := map[string][]string{}
	for key, value := range document {
		switch value := value.(type) {
		case nil:
			keys[key] = append(keys[key], "")
		case string, bool:
			keys[key] = append(keys[key], fmt.Sprint(value))
		}
		// These hold flags: the kubelet's in RKE2 and K3s, and etcd's in its static pod.
		if key == "kubelet-arg" || key == "kubelet-arg+" || key == "spec" {
			for _, flag := range leaves(value) {
				name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
				keys[name] = append(keys[name], value)
			}
		}
	}
	return config{keys: keys}, nil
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
	if !strings.Contains(text, name) {
		return nil
	}
	// A flag that is quoted as a whole may have spaces in its value, but what follows a space and a dash is the next flag.
	whole := `'(?:--)?` + name + `=([^'\n]*)'|\s"(?:--)?` + name + `=((?:[^"\s]| [^"\s=-]+)*)"`
	pattern := regexp.MustCompile(whole + `|(?:^|[\s"'=])(?:--` + name + `['"]?[ \t]+|(?:--)?` + name + `=)` + value)
	var values []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		values = append(values, strings.Join(match[1:], ""))
	}
	return values
}

var serverLine = regexp.MustCompile(`(?m)^\s*(?:"?server"?:\s*|K3S_URL=)["']?(https://[^\s"',]+)`)

var embeddedCA = regexp.MustCompile(`certificate-authority-data"?:\s*["']?([A-Za-z0-9+/=]+)`)

// CertificatesIn returns those that a kubeconfig trusts. Any other file is returned as it is.
func CertificatesIn(text string) string {
	match := embeddedCA.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	bundle, _ := base64.StdEncoding.DecodeString(match[1]) // what does not decode is no certificate
	return string(bundle)
}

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
