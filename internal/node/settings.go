package node

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// settings are the options that a host has set. An option's defaults count as
// well, since it may have been set after they were used.
type settings []facts.Setting

// expand returns the paths that the patterns of d stand for.
func (s settings) expand(d *distribution, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		if !strings.HasPrefix(pattern, "$") {
			paths = append(paths, pattern)
			continue
		}
		variable, rest, _ := strings.Cut(pattern, "/")
		for _, value := range s.values(d, variable) {
			paths = append(paths, path.Join(value, rest))
		}
	}
	return paths
}

func (s settings) values(d *distribution, variable string) []string {
	var values []string
	for _, o := range d.options {
		if o.variable == variable {
			values = append(values, o.defaults...)
		}
	}
	for _, set := range s {
		if set.Distribution == d.name && set.Variable == variable && flaw(set) == "" {
			values = append(values, set.Value)
		}
	}
	return values
}

func (s settings) with(more ...facts.Setting) settings {
	all := slices.Clone(s)
	for _, set := range more {
		if !slices.Contains(all, set) {
			all = append(all, set)
		}
	}
	return all
}

var systemFolder = whole(`/|/(bin|boot|dev|etc|lib|lib64|proc|sbin|sys)(/.*)?|/home(/[^/]+)?|/usr(/[^/]+)?|/var(/(lib|log|run|tmp|lib/docker|lib/containerd))?|/(media|mnt|opt|root|run|srv|tmp)`)

// flaw says why nothing may be done by a setting, if so.
func flaw(set facts.Setting) string {
	switch value := set.Value; {
	case value == "":
		return "is empty"
	case !path.IsAbs(value) || path.Clean(value) != value:
		return "is not a plain, absolute path"
	case strings.ContainsAny(value, `*?[\:$`) || strings.ContainsFunc(value, unicode.IsControl):
		return "has a character that could mean something else"
	case systemFolder.MatchString(value) && removesBelow(set):
		return "is a folder of the system's"
	}
	return ""
}

func removesBelow(set facts.Setting) bool {
	return slices.ContainsFunc(distributions, func(d *distribution) bool {
		return d.name == set.Distribution && slices.ContainsFunc(d.remove, func(p string) bool { return strings.HasPrefix(p, set.Variable+"/") })
	})
}

func unsafeFolder(set facts.Setting, flaw string) error {
	return spec.Problem{
		Code:    spec.CodeUnsafeFolder,
		Message: fmt.Sprintf("%s's %s %.200q %s", set.Distribution, set.Name, set.Value, flaw),
		Fix:     "set it to the folder's real path on the host, or use scope containers and remove the files yourself",
	}
}

// prefixes returns RKE's prefix_path, which only its containers' mounts show.
func prefixes(all []container) settings {
	var found settings
	for _, c := range all {
		for _, m := range c.mounts {
			prefix, ok := strings.CutSuffix(m.source, "/etc/kubernetes")
			if ok && c.isRKE() && m.volume == "" && prefix != "" && !slices.Contains(rke1.options[0].defaults, prefix) {
				found = found.with(facts.Setting{Distribution: rke1.name, Name: "prefix_path", Variable: prefixVariable, Value: prefix})
			}
		}
	}
	return found
}
