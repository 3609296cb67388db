package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sundown/sundown/internal/files"
)

// file is a source whose format is known. A Terraform folder has no text.
type file struct {
	path   string
	format Format
	text   []byte
}

const fixPath = "name a Terraform folder or state, RKE's cluster.yml or .rkestate, k0sctl's or KubeOne's file, or an Ansible inventory"

func open(path string) (file, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if path, err = usualFile(path); err != nil {
			return file{}, err
		}
	}
	text, err := readText(path, files.MaxState)
	if err != nil {
		return file{}, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return file{}, problem(fixPath, "%s is empty", path)
	}
	f := file{path: path, text: text}
	f.format, err = f.detectFormat()
	return f, err
}

var usualName = regexp.MustCompile(`^((cluster|k0sctl|kubeone)\.ya?ml|(hosts|inventory)(\.ini|\.ya?ml)?)$`)

// usualFile finds the one source in a folder that is not Terraform's.
func usualFile(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", unreadable(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !usualName.MatchString(e.Name()) })
	switch len(entries) {
	case 0:
		return "", problem(fixPath, "%s holds no Terraform configuration, cluster.yml, k0sctl.yaml, kubeone.yaml or inventory", dir)
	case 1:
		return filepath.Join(dir, entries[0].Name()), nil
	}
	return "", problem("name the file that you mean", "%s holds both %s and %s", dir, entries[0].Name(), entries[1].Name())
}

// readText reads only regular files, since a source is read again whenever one of its keys is needed.
func readText(path string, limit files.Limit) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case !info.Mode().IsRegular():
		return nil, problem("save it as a file, and name that", "%s is not a regular file", path)
	case info.Size() > int64(limit):
		return nil, tooLarge(path, limit)
	}
	text, err := files.ReadText(path, limit)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return text, nil
}

// unreadable unwraps a PathError, which would repeat the path.
func unreadable(path string, err error) error {
	return problem(fixPath, "cannot read %s: %v", path, cmp.Or(errors.Unwrap(err), err))
}

func tooLarge(path string, limit files.Limit) error {
	return problem("check that this is the right file", "%s is larger than its limit of %s", path, limit)
}

// jsonErrorPlace returns the file's path, with the line of its JSON syntax error if it has one.
func (f file) jsonErrorPlace() string {
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.text, new(struct{}))); ok {
		return fileLine(f.path, lineAt(f.text, int(syntaxErr.Offset)))
	}
	return f.path
}
