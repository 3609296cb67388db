package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
)

// Load reads the spec in a YAML or JSON file, as Parse does. Relative paths
// start at the file's folder.
func Load(path string) (Spec, error) {
	data, err := readBounded(path)
	if err != nil {
		return Spec{}, unreadable{path, err}
	}
	return Parse(data, path, filepath.Dir(path))
}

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
	d := newDecoder(root)
	d.decode(root, reflect.ValueOf(&s).Elem(), "")
	if d.budget < 0 {
		return Spec{}, Errors{{Message: "aliases expand the spec past its limit of 1 MiB", Fix: "move what the nodes share to the top-level ssh section"}}
	}
	d.spec(s)
	d.resolvePaths(&s, dir)
	if s.Rancher != nil {
		s.Rancher.Cluster = cmp.Or(s.Rancher.Cluster, s.Name)
	}
	return s, d.mistakes
}

// readBounded reads just enough to tell that a file is too large.
func readBounded(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxSize+1))
}

// unreadable is an Errors that also matches its cause, such as fs.ErrNotExist.
type unreadable struct {
	path  string
	cause error
}

func (u unreadable) Error() string   { return u.mistakes().Error() }
func (u unreadable) Unwrap() []error { return []error{u.mistakes(), u.cause} }

func (u unreadable) mistakes() Errors {
	cause := u.cause
	if pathErr, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathErr.Err
	}
	return Errors{{File: u.path, Message: fmt.Sprintf("cannot read the spec: %v", cause), Fix: "name a readable spec with -f FILE"}}
}
