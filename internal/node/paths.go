package node

import (
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

func matching(names []string, patterns ...string) []string {
	return lists.Filter(names, func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // the patterns are the tables'
			return ok
		})
	})
}

// within reports whether p is dir, or lies below it.
func within(p, dir string) bool { return p == dir || strings.HasPrefix(p, dir+"/") }

func withinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(p, dir) })
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return within(p, dir) })
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
