package source

import (
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a YAML file's shape. The decoder's time grows with the square of the keys in one mapping.
const (
	maxValues = 1_000_000
	maxKeys   = 5000
)

// parseYAML returns a file's first document, as RKE reads it, without following an alias.
func parseYAML(name string, text []byte) (*yaml.Node, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, yamlProblem(name, text, err)
	}
	return &root, checkShape(name, &root)
}

// decodeYAML decodes a document whose keys may be in any letter case.
func decodeYAML(name string, text []byte, document *yaml.Node, into any) error {
	lowerKeys(document)
	if err := document.Decode(into); err != nil {
		return yamlProblem(name, text, err)
	}
	return nil
}

var (
	// directive matches a line that only a template engine can read.
	directive = regexp.MustCompile(`(?m)^[ \t-]*(\{%|%\{|<%|\{\{|\$\{)|:[ \t]+\{\{.*\}\}[^\s#]`)
	template  = regexp.MustCompile(`\{\{|\{%|\$\{|%\{|<%|^\$[A-Za-z_]`)
	// pasted matches a Markdown code fence, and a no-break space after a key.
	pasted = regexp.MustCompile("(?m)^```|:\u00a0")
	// quotedValue matches where the parser's message quotes the file.
	quotedValue = regexp.MustCompile("(?s) ?`.*`| into source\\.\\w+| into \\[\\]source\\.\\w+")
)

func templated(where, what string) error {
	return problem("write the value out, or name the file that is made from this template",
		"%s: %s is a template, and its value is not guessed", where, what)
}

// yamlProblem says why text could not be read, and quotes none of it.
func yamlProblem(name string, text []byte, err error) error {
	if at := directive.FindIndex(text); at != nil {
		return templated(fileLine(name, lineAt(text, at[0])), "the file")
	}
	if at := pasted.FindIndex(text); at != nil {
		return problem("remove a code fence, and type an ordinary space after each colon",
			"%s: there is a Markdown code fence or a no-break space here", fileLine(name, lineAt(text, at[0])))
	}
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(typeErr.Errors[0])
	}
	return problem("correct the file; indent with spaces, and close every quote and bracket",
		"%s is not valid: %s", name, quotedValue.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), ""))
}

// checkShape counts the values that the aliases stand for, in time proportional to the file.
func checkShape(name string, root *yaml.Node) error {
	sizes := map[*yaml.Node]int{}
	var excess error
	var size func(n *yaml.Node) int
	size = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			return sizes[n.Alias]
		}
		total := 1
		for _, child := range n.Content {
			total = min(total+size(child), maxValues+1)
		}
		if n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys {
			excess = problem("check that this is the right file", "%s: a section has more than %d keys", fileLine(name, n.Line), maxKeys)
		}
		if n.Anchor != "" {
			sizes[n] = total
		}
		return total
	}
	if size(root) > maxValues {
		return problem("check that this is the right file", "%s has more than %d values once its aliases are expanded", name, maxValues)
	}
	return excess
}

// lowerKeys lets keys be typed in any letter case.
func lowerKeys(n *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			child.Value = strings.ToLower(child.Value)
		}
		lowerKeys(child)
	}
}
