package distro

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/sundown/sundown/internal/facts"
)

// Settings are the options that a host has set. An option's defaults count as
// well, since it may have been set after they were used.
type Settings []facts.Setting

// Expand returns the paths that the patterns of d stand for.
func (s Settings) Expand(d *Distribution, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		if !strings.HasPrefix(pattern, "$") {
			paths = append(paths, pattern)
			continue
		}
		variable, rest, _ := strings.Cut(pattern, "/")
		for _, value := range s.Values(d, variable) {
			paths = append(paths, path.Join(value, rest))
		}
	}
	return paths
}

// Values returns the defaults and the safe settings of one of d's variables.
func (s Settings) Values(d *Distribution, variable string) []string {
	var values []string
	for _, o := range d.Options {
		if o.Variable == variable {
			values = append(values, o.Defaults...)
		}
	}
	for _, set := range s {
		if set.Distribution == d.Name && set.Variable == variable && WhyUnsafe(set) == "" {
			values = append(values, set.Value)
		}
	}
	return values
}

// With adds those that are new.
func (s Settings) With(more ...facts.Setting) Settings {
	all := slices.Clone(s)
	for _, set := range more {
		if !slices.Contains(all, set) {
			all = append(all, set)
		}
	}
	return all
}

var systemFolder = exactly(`/|/(bin|boot|dev|etc|lib|lib64|proc|sbin|sys)(/.*)?|/home(/[^/]+)?|/usr(/[^/]+)?|/var(/(lib|log|run|tmp|lib/docker|lib/containerd))?|/(media|mnt|opt|root|run|srv|tmp)`)

// WhyUnsafe says why a purge must not act on a setting, or returns "".
func WhyUnsafe(set facts.Setting) string {
	switch value := set.Value; {
	case value == "":
		return "is empty"
	case !path.IsAbs(value) || path.Clean(value) != value:
		return "is not a plain, absolute path"
	case strings.ContainsAny(value, `*?[\:$`) || strings.ContainsFunc(value, unicode.IsControl):
		return "has a character that could mean something else"
	case systemFolder.MatchString(value) && RemovesBelow(set):
		return "is a folder of the system's"
	}
	return ""
}

// RemovesBelow reports whether a purge deletes anything in the folder that a setting names.
func RemovesBelow(set facts.Setting) bool {
	return slices.ContainsFunc(All, func(d *Distribution) bool {
		return d.Name == set.Distribution && slices.ContainsFunc(d.Remove, func(p string) bool { return strings.HasPrefix(p, set.Variable+"/") })
	})
}

// KeptPaths returns the data of every distribution and plugin, which is kept even where those are no longer installed.
func KeptPaths(s Settings) []KeptPath {
	var all []KeptPath
	for _, d := range All {
		for _, k := range d.Keep {
			for _, p := range s.Expand(d, k.Path) {
				all = append(all, KeptPath{p, k.Reason})
			}
		}
	}
	for _, p := range Plugins {
		all = append(all, p.keep...)
	}
	return all
}

// RootHints returns those of every distribution.
func RootHints() []string {
	var paths []string
	for _, d := range All {
		paths = append(paths, d.RootHints...)
	}
	return paths
}
