package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"go.yaml.in/yaml/v3"
)

// section fills a struct from a mapping.
func (c *checker) section(node *yaml.Node, into reflect.Value, key string) {
	names := keysOf(into.Type())
	switch {
	case node.Kind != yaml.MappingNode:
		c.fail(key, "must be a section of keys and values", fmt.Sprintf(`write "KEY: VALUE" with the keys %s`, strings.Join(names, ", ")))
	case len(node.Content) == 0:
		c.fail(key, "is empty", fixEmpty)
	default:
		c.entries(node, into, key, names)
	}
}

// entries decodes a mapping's own keys and then those that it merges in with
// "<<". The first to set a key wins.
func (c *checker) entries(mapping *yaml.Node, into reflect.Value, key string, names []string) {
	var merged []*yaml.Node
	seen := map[int]bool{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		name, value := c.resolve(entry[0], key), entry[1]
		if name == nil {
			return
		}
		if name.Tag == "!!merge" {
			merged = append(merged, value)
			continue
		}
		typed := strings.TrimSpace(name.Value)
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) })
		if i < 0 {
			c.unknown(key, typed, name.Line, names)
			continue
		}
		path := child(key, names[i])
		if seen[i] {
			c.add(name.Line, path, fmt.Sprintf("%s is set twice, first on line %d", path, c.lines[path]), "remove one of the two")
		} else if !c.given(path) {
			c.lines[path] = name.Line
			c.decode(value, into.Field(i), path)
		}
		seen[i] = true
	}
	c.merge(merged, into, key, names)
}

func (c *checker) merge(sources []*yaml.Node, into reflect.Value, key string, names []string) {
	for _, source := range sources {
		switch n := c.resolve(source, key); {
		case n == nil:
		case n.Kind == yaml.SequenceNode:
			c.merge(n.Content, into, key, names)
		case n.Kind == yaml.MappingNode:
			c.entries(n, into, key, names)
		default:
			c.fail(key, "merges in something that is not a section", "put an alias of a section after <<")
		}
	}
}

var (
	secretKey = regexp.MustCompile(`(token|password|passphrase|secret|key)$`)
	// plainKey is safe to print. "{token:abc}", with no space, is parsed as one key, secret included.
	plainKey = regexp.MustCompile(`^[\pL$][\pL\d_. -]{0,31}$`)
)

func (c *checker) unknown(section, typed string, line int, names []string) {
	lower := strings.ToLower(typed)
	key := child(section, typed)
	if !plainKey.MatchString(typed) {
		c.add(line, section, "unknown key in "+subject(section), "put a space after the colon; the keys here are "+strings.Join(names, ", "))
		return
	}
	if secretKey.MatchString(lower) && lower != "hostkey" {
		c.add(line, key, key+" would hold a secret, and a spec only names secrets", fixSecret(section, lower))
		return
	}
	best, similar := nearest(lower, names)
	fix := fmt.Sprintf("the nearest valid key is %s; the keys here are %s", best, strings.Join(names, ", "))
	if similar {
		fix = fmt.Sprintf("did you mean %s?", best)
		c.silenced[child(section, best)] = true
	}
	c.add(line, key, "unknown key "+key, fix)
}

func fixSecret(section, key string) string {
	switch {
	case section == "rancher", section == "" && strings.HasSuffix(key, "token"):
		return "remove it, and name the API token's variable in rancher.tokenEnv or its file in rancher.tokenFile"
	case section == "kubernetes":
		return "remove it, and name a file that holds the credentials in kubernetes.kubeconfig"
	case section == "terraform":
		return "remove it, and name a file that holds it in terraform.varFiles"
	}
	return "remove it, and name the private key's file in ssh.keyFile, or use the SSH agent"
}

// nearest returns the name most like typed, and whether it could be a typo of it.
func nearest(typed string, names []string) (name string, similar bool) {
	likeness := func(name string) float64 { return levenshtein.Match(typed, strings.ToLower(name), nil) }
	name = slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
	return name, likeness(name) >= 0.5
}

// keysOf returns a struct's keys, in the order of its fields.
func keysOf(t reflect.Type) []string {
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	return names
}
