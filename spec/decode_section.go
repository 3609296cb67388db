package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/goccy/go-yaml/ast"
)

// section fills a struct from a mapping.
func (d *decoder) section(node ast.Node, into reflect.Value, key string) {
	names := keysOf(into.Type())
	mapping, ok := node.(*ast.MappingNode)
	switch {
	case !ok:
		d.fail(key, "must be a section of keys and values", fmt.Sprintf(`write "KEY: VALUE" with the keys %s`, strings.Join(names, ", ")))
	case len(mapping.Values) == 0:
		d.fail(key, "is empty", fixEmpty)
	default:
		d.entries(mapping, into, key, names)
	}
}

// entries decodes a mapping's own keys and then those that it merges in with
// "<<". The first to set a key wins.
func (d *decoder) entries(mapping *ast.MappingNode, into reflect.Value, key string, names []string) {
	var merged []ast.Node
	seen := map[int]bool{}
	for _, entry := range mapping.Values {
		if entry.Key.IsMergeKey() {
			merged = append(merged, entry.Value)
			continue
		}
		name := d.resolve(entry.Key, key)
		if name == nil {
			return
		}
		typed := strings.TrimSpace(name.GetToken().Value)
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) })
		if i < 0 {
			d.unknown(key, typed, lineOf(entry.Key), names)
			continue
		}
		path := child(key, names[i])
		if seen[i] {
			d.add(lineOf(entry.Key), path, fmt.Sprintf("%s is set twice, first on line %d", path, d.lines[path]), "remove one of the two")
		} else if !d.given(path) {
			d.lines[path] = lineOf(entry.Key)
			d.decode(entry.Value, into.Field(i), path)
		}
		seen[i] = true
	}
	d.merge(merged, into, key, names)
}

func (d *decoder) merge(sources []ast.Node, into reflect.Value, key string, names []string) {
	for _, source := range sources {
		switch n := d.resolve(source, key).(type) {
		case nil:
		case *ast.SequenceNode:
			d.merge(n.Values, into, key, names)
		case *ast.MappingNode:
			d.entries(n, into, key, names)
		default:
			d.fail(key, "merges in something that is not a section", "put an alias of a section after <<")
		}
	}
}

var (
	secretKey = regexp.MustCompile(`(token|password|passphrase|secret|key)$`)
	// plainKey is safe to print. "{token:abc}", with no space, is all key.
	plainKey = regexp.MustCompile(`^[\pL$][\pL\d_. -]{0,31}$`)
)

func (d *decoder) unknown(section, typed string, line int, names []string) {
	lower := strings.ToLower(typed)
	key := child(section, typed)
	if !plainKey.MatchString(typed) {
		d.add(line, section, "unknown key in "+subject(section), "put a space after the colon; the keys here are "+strings.Join(names, ", "))
		return
	}
	if secretKey.MatchString(lower) && lower != "hostkey" {
		d.add(line, key, key+" would hold a secret, and a spec only names secrets", fixSecret(section, lower))
		return
	}
	best, similar := nearest(lower, names)
	fix := fmt.Sprintf("the nearest valid key is %s; the keys here are %s", best, strings.Join(names, ", "))
	if similar {
		fix = fmt.Sprintf("did you mean %s?", best)
		d.excuse(child(section, best))
	}
	d.add(line, key, "unknown key "+key, fix)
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

// nearest returns the name most like typed, and whether it could be a slip for it.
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
