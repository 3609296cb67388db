package source

import (
	"errors"
	"slices"
	"strings"
)

// valueReader takes the values that are needed from one file, and collects the problems with them.
type valueReader struct {
	path     string
	problems []error
}

func (r *valueReader) text(name string, v value) string {
	if unset := unsetMark.FindStringSubmatch(v.text); unset != nil {
		r.fail(v.line, "export it where Sundown's worker runs, or write the value out", name+" needs the variable $"+unset[1]+", which is not set")
	} else if v.template {
		r.add(templated(fileLine(r.path, v.line), name))
	}
	return v.text
}

func (r *valueReader) fail(line int, fix, message string) {
	r.add(problem(fix, "%s: %s", fileLine(r.path, line), message))
}

// add records a problem once, however many hosts share the line through an alias.
func (r *valueReader) add(err error) {
	if len(r.problems) < maxProblems && !slices.ContainsFunc(r.problems, func(known error) bool { return known.Error() == err.Error() }) {
		r.problems = append(r.problems, err)
	}
}

func (r *valueReader) err() error { return errors.Join(r.problems...) }

func isTrue(text string) bool {
	return slices.Contains([]string{"true", "yes", "on", "y"}, strings.ToLower(text))
}
