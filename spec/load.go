package spec

import (
	"cmp"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/sundown/sundown/internal/files"
)

// Load reads the spec in a YAML or JSON file, as Parse does. Relative paths
// start at the file's folder.
func Load(path string) (Spec, error) {
	data, err := files.Read(path, files.MaxSpec)
	if _, over := errors.AsType[files.TooLargeError](err); over {
		mistake := specTooLarge()
		mistake.File = path
		return Spec{}, Errors{*mistake}
	} else if err != nil {
		mistake := Error{File: path, Message: fmt.Sprintf("cannot read the spec: %v", errors.Unwrap(err)), Fix: "name a readable spec with -f FILE"}
		return Spec{}, unreadable{Errors{mistake}, err}
	}
	return Parse(data, path, filepath.Dir(path))
}

// unreadable is an Errors that also matches its cause, such as fs.ErrNotExist.
type unreadable struct {
	Errors
	cause error
}

func (u unreadable) Unwrap() []error { return []error{u.Errors, u.cause} }

// Parse reads and validates a spec in YAML or JSON. Errors name it as file, and
// relative paths start at dir. In the result every path is absolute and
// rancher.cluster is set; all other defaults are left to those who use it.
// The error is of type Errors, and holds every mistake.
func Parse(data []byte, file, dir string) (Spec, error) {
	s, mistakes := parse(data, dir)
	if len(mistakes) == 0 {
		return s, nil
	}
	for i := range mistakes {
		mistakes[i].File = file
	}
	slices.SortStableFunc(mistakes, func(a, b Error) int { return cmp.Compare(a.Line, b.Line) })
	return Spec{}, mistakes
}

func parse(data []byte, dir string) (Spec, Errors) {
	root, refusal := parseDocument(data)
	if refusal != nil {
		return Spec{}, Errors{*refusal}
	}
	var s Spec
	c := newChecker(dir)
	c.lines[""] = 1
	c.decode(root, reflect.ValueOf(&s).Elem(), "")
	c.spec(s)
	c.resolvePaths(&s)
	if s.Rancher != nil {
		s.Rancher.Cluster = cmp.Or(s.Rancher.Cluster, s.Name)
	}
	return s, c.mistakes
}

// ResolveNodes checks nodes that were built in Go as Parse checks those of a file, and makes
// their paths absolute in place. Relative paths start at dir. The error is of type Errors.
func ResolveNodes(nodes []Node, dir string) error {
	c := newChecker(dir)
	c.nodes(nodes, SSH{})
	c.resolvePaths(&Spec{Nodes: nodes})
	return c.mistakes.orNil()
}

//go:generate go test -run TestSchemaIsCurrent -update
//go:embed sundown.schema.json
var schema string

// Schema returns the JSON Schema of a spec, for editors and linters. It
// describes the usual spelling; Parse also reads other letter case and quoted
// numbers, and checks more.
func Schema() []byte { return []byte(schema) }
