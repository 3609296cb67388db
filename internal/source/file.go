package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/sundown/sundown/internal/files"
)

// The limits on a source's size: a state, and any file that people write.
const (
	maxState = 256 << 20
	maxText  = 4 << 20
)

// file is a source whose format is known. A Terraform folder has no text.
type file struct {
	path   string
	format Format
	text   []byte
}

const fixPath = "name a Terraform folder or state, RKE's cluster.yml or .rkestate, or an Ansible inventory"

func open(path string) (file, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if path, err = usualFile(path); err != nil {
			return file{}, err
		}
	}
	text, err := readText(path, maxState)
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

var usualName = regexp.MustCompile(`^(cluster\.ya?ml|(hosts|inventory)(\.ini|\.ya?ml)?)$`)

// usualFile finds the one source in a folder that is not Terraform's.
func usualFile(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", unreadable(dir, err)
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !usualName.MatchString(e.Name()) })
	switch len(entries) {
	case 0:
		return "", problem(fixPath, "%s holds no Terraform configuration, cluster.yml or inventory", dir)
	case 1:
		return filepath.Join(dir, entries[0].Name()), nil
	}
	return "", problem("name the file that you mean", "%s holds both %s and %s", dir, entries[0].Name(), entries[1].Name())
}

// readText reads only regular files, since a source is read again whenever one of its keys is needed.
func readText(path string, limit int) ([]byte, error) {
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

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return problem(fixPath, "cannot read %s: %v", path, err)
}

func tooLarge(path string, limit int) error {
	return problem("check that this is the right file", "%s is larger than its limit of %d MiB", path, limit>>20)
}

// jsonErrorPlace returns the file's path, with the line of its JSON syntax error if it has one.
func (f file) jsonErrorPlace() string {
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.text, new(struct{}))); ok {
		return fileLine(f.path, lineAt(f.text, int(syntaxErr.Offset)))
	}
	return f.path
}
