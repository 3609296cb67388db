package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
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

// value is a string, a number or a boolean. RKE writes an unset one as "".
type value struct {
	text     string
	line     int
	template bool
	// unknown is set in a Terraform plan, for a value that is known only after the apply.
	unknown bool
}

func (v *value) UnmarshalYAML(n *yaml.Node) error {
	// Unquoted, {{ x }} is a mapping whose key is a mapping.
	braces := n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
	if n.Kind != yaml.ScalarNode && !braces {
		return fmt.Errorf("line %d: a list or a section stands where one value belongs", n.Line)
	}
	*v = value{text: strings.TrimSpace(n.Value), line: n.Line, template: braces || template.MatchString(n.Value)}
	return nil
}

func (v *value) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, &v.text) != nil {
		v.text = string(raw) // a number or a boolean
	}
	v.text = strings.TrimSpace(v.text)
	return nil
}
