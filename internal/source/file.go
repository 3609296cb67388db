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
	"github.com/sundown/sundown/internal/terraform"
)

// The limits on a source's size: a state, and any file that people write.
const (
	maxState = 256 << 20
	maxText  = 4 << 20
)

// kind is the format of a source.
type kind int

const (
	terraformFolder kind = iota
	terraformState
	rkeConfig
	rkeState
	inventory
	kubeconfig
)

// file is a source whose format is known. A Terraform folder has no text.
type file struct {
	path string
	kind kind
	text []byte
}

const fixPath = "name a Terraform folder or state, RKE's cluster.yml or .rkestate, or an Ansible inventory"

func open(path string) (file, error) {
	if terraform.IsRoot(path) {
		return file{path: path, kind: terraformFolder}, nil
	}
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
	f := file{path: path, kind: recognise(path, text), text: text}
	if f.kind != terraformState && f.kind != rkeState && len(text) > maxText {
		return file{}, tooLarge(path, maxText)
	}
	return f, nil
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

// What tells the formats apart. These also know a file that is cut short or still a template, so that its own reader can say so.
var (
	rkeNodes       = regexp.MustCompile(`(?im)(^|\r)\W*address["']?\s*:|^\s*nodes\s*:\s*(#.*\s*)*[-\[]|"nodes"\s*:\s*\[`)
	kubeconfigKind = regexp.MustCompile(`(?m)\bkind"?\s*:\s*["']?Config\b|^\W*(current-context|contexts)["']?\s*:`)
	inventoryHosts = regexp.MustCompile(`(?m)^\W*(hosts|children)["']?\s*:\s*(#.*)?\{?\s*$|^\[[\w:-]+\]`)
	nodesKey       = regexp.MustCompile(`(?im)^nodes\s*:`)
)

func recognise(path string, text []byte) kind {
	isJSON := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
	has := func(key string) bool { return isJSON && bytes.Contains(text, []byte(`"`+key+`"`)) }
	switch extension := filepath.Ext(path); {
	case extension == ".tfstate", has("terraform_version"):
		return terraformState
	case extension == ".rkestate", has("desiredState"), has("currentState"):
		return rkeState
	case len(text) > maxText:
		return inventory // to be refused
	case rkeNodes.Match(text) && (nodesKey.Match(text) || !inventoryHosts.Match(text)):
		return rkeConfig
	case kubeconfigKind.Match(text):
		return kubeconfig
	}
	return inventory
}

// jsonFault returns the file's path, with the line where it stops being JSON, if it does.
func (f file) jsonFault() string {
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.text, new(struct{}))); ok {
		return place(f.path, lineAt(f.text, int(fault.Offset)))
	}
	return f.path
}
