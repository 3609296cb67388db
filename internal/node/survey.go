package node

import (
	"path"
	"strconv"
	"strings"
)

// A survey is what a host holds outside Docker. The zero value saw nothing.
type survey struct{ records }

func (s survey) root() bool { return s.has("root", "") }

// find returns the paths that exist and match one of the patterns.
func (s survey) find(patterns ...string) []string {
	var found []string
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "*") {
			if s.has("path", pattern) || s.has("entry", pattern) {
				found = append(found, pattern)
			}
			continue
		}
		found = append(found, matching(s.entries(path.Dir(pattern)), pattern)...)
	}
	return found
}

func (s survey) entries(dir string) []string {
	var entries []string
	for entry := range s.records["entry"] {
		if path.Dir(entry) == dir {
			entries = append(entries, entry)
		}
	}
	return sorted(entries)
}

// linked reports whether a path is a symlink, or is reached through one.
func (s survey) linked(p string) bool {
	actual, looked := s.records["path"][p]
	if !looked && p != "/" {
		return s.has("entry", p) && s.linked(path.Dir(p))
	}
	return actual != p || s.has("symlink", p)
}

// target returns what a symlink names, and "" for anything else.
func (s survey) target(p string) string {
	target := s.records["symlink"][p]
	switch {
	case target == "":
		return ""
	case path.IsAbs(target):
		return path.Clean(target)
	}
	return path.Join(path.Dir(p), target)
}

// size is in bytes, and 0 if unknown.
func (s survey) size(p string) int64 {
	kib, _ := strconv.ParseInt(s.records["size"][p], 10, 64)
	return kib << 10
}
