package spec

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// checker collects a spec's mistakes, at most one for each key.
type checker struct {
	// lines has the line of every key that a file gave. It is empty for a Spec built in Go.
	lines map[string]int
	// silenced has the keys of which no further mistake is reported, in them or below them.
	silenced map[string]bool
	mistakes Errors
	// dir is where relative paths start.
	dir string
}

func newChecker(dir string) *checker {
	return &checker{lines: map[string]int{}, silenced: map[string]bool{}, dir: dir}
}

// fail records what is wrong with a key, unless that follows from a mistake
// already found in it or in the section around it.
func (c *checker) fail(key, what, fix string) {
	var line int
	for k := key; ; k = parent(k) {
		if c.silenced[k] {
			return
		}
		if line = cmp.Or(line, c.lines[k]); k == "" {
			break
		}
	}
	c.silenced[key] = true
	c.add(line, key, subject(key)+" "+what, fix)
}

func (c *checker) add(line int, key, message, fix string) {
	c.mistakes = append(c.mistakes, Error{Line: line, Key: key, Message: message, Fix: fix})
}

// given tells "port: 0" from no port at all.
func (c *checker) given(key string) bool {
	_, ok := c.lines[key]
	return ok
}

func (c *checker) required(key, value, fix string) {
	if value == "" {
		c.fail(key, "is missing", fix)
	}
}

// oneLine checks that text is one line of valid UTF-8, and reports whether it is.
func (c *checker) oneLine(key, text string) bool {
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		c.fail(key, "holds several lines or a control character", "write it on one line; name a file by its path, and never paste its contents")
	case strings.ContainsRune(text, unicode.ReplacementChar):
		c.fail(key, "is not valid UTF-8", "save the file as UTF-8")
	default:
		return true
	}
	return false
}

func (c *checker) port(key string, port int) {
	if port < 0 || port > 65535 || port == 0 && c.given(key) {
		c.fail(key, "is not a port", "use a number from 1 to 65535")
	}
}

func (c *checker) duration(key string, d Duration) {
	if d < 0 || d == 0 && c.given(key) {
		c.fail(key, "must be more than zero", "write a length of time such as 5m, or remove it for the default")
	}
}

// enum is a string type with a fixed set of values, all in lower case.
type enum interface{ choices() []string }

func (c *checker) oneOf(key, value string, choices []string) {
	if value != "" && !slices.Contains(choices, value) {
		c.fail(key, "has an unknown value", "use "+strings.Join(choices, " or "))
	}
}

// parent is the section or list around a key: nodes[2] for nodes[2].ssh, and nodes for that.
func parent(key string) string { return key[:max(strings.LastIndexAny(key, ".["), 0)] }

func subject(key string) string { return cmp.Or(key, "the spec") }
