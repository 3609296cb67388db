package host

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
)

// A survey is what a host holds outside Docker. The zero value saw nothing.
type inventory struct{ remote.Records }

func (s inventory) root() bool { return s.Has("root", "") }

// find returns the paths that exist and match one of the patterns.
func (s inventory) find(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			if s.Has("path", pattern) || s.Has("entry", pattern) {
				found = append(found, pattern)
			}
			continue
		}
		found = append(found, matching(s.entries(path.Dir(pattern)), pattern)...)
	}
	return found
}

func (s inventory) entries(dir string) []string {
	var entries []string
	for entry := range s.Records["entry"] {
		if path.Dir(entry) == dir {
			entries = append(entries, entry)
		}
	}
	return sorted(entries)
}

// linked reports whether a path is a symlink, or is reached through one.
func (s inventory) linked(p string) bool {
	actual, looked := s.Records["path"][p]
	if !looked && p != "/" {
		return s.Has("entry", p) && s.linked(path.Dir(p))
	}
	return actual != p || s.Has("symlink", p)
}

// target returns what a symlink names, and "" for anything else.
func (s inventory) target(p string) string {
	target := s.Records["symlink"][p]
	switch {
	case target == "":
		return ""
	case path.IsAbs(target):
		return path.Clean(target)
	}
	return path.Join(path.Dir(p), target)
}

// size is in bytes, and 0 if unknown.
func (s inventory) size(p string) int64 {
	kib, _ := strconv.ParseInt(s.Records["size"][p], 10, 64)
	return kib << 10
}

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
