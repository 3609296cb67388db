package source

import (
	"bytes"
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// inventoryFiles are an inventory, and the variable files beside it.
type inventoryFiles []file

func readInventoryFiles(f file) (inventoryFiles, error) {
	inv := inventoryFiles{f}
	for _, folder := range []string{"host_vars", "group_vars"} {
		// Ansible reports the files that cannot be read here.
		_ = filepath.WalkDir(filepath.Join(filepath.Dir(f.path), folder), func(path string, _ fs.DirEntry, _ error) error {
			if text, err := readText(path, maxText); err == nil {
				inv = append(inv, file{path: path, text: text})
			}
			return nil
		})
	}
	for _, f := range inv {
		// Ansible would expand the aliases until memory ran out.
		if root, err := parseYAML(f.path, f.text); root != nil && err != nil {
			return nil, err
		}
	}
	return inv, nil
}

// find returns the file and line that set a variable to something that holds one of the texts.
func (inv inventoryFiles) find(host, name string, texts ...string) string {
	var found string
	for _, f := range inv {
		for i, line := range strings.Split(string(f.text), "\n") {
			_, after, sets := strings.Cut(line, name)
			if !sets || strings.HasPrefix(strings.TrimSpace(line), "#") || !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(after, text) }) {
				continue
			}
			if strings.HasPrefix(line, host+" ") || strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)) == host {
				return fileLine(f.path, i+1)
			}
			found = cmp.Or(found, fileLine(f.path, i+1))
		}
	}
	return cmp.Or(found, inv[0].path)
}

func (f file) isVault() bool { return bytes.HasPrefix(f.text, []byte("$ANSIBLE_VAULT")) }

// failure repeats nothing of Ansible's own message, which quotes lines that may hold a password.
func (inv inventoryFiles) failure(stderr string) error {
	for _, f := range inv {
		if f.isVault() && strings.Contains(strings.ToLower(stderr), "decrypt") {
			return problem("name the vault's password file in ANSIBLE_VAULT_PASSWORD_FILE", "%s:1: the file is encrypted with Ansible Vault", f.path)
		}
	}
	return problem("`"+ansible+" --inventory FILE --list` shows the error; if the file is no inventory, "+fixPath,
		"%s: Ansible cannot read this as an inventory", fileLine(inv[0].path, inv[0].lineInMessage(stderr)))
}

var quotedByAnsible = regexp.MustCompile(`got: (.+)`)

// lineInMessage returns the line that Ansible's message numbers or quotes, or 0.
func (f file) lineInMessage(stderr string) (line int) {
	if at := regexp.MustCompile(regexp.QuoteMeta(f.path)+`:(\d+)`).FindAllStringSubmatch(stderr, -1); at != nil {
		line, _ = strconv.Atoi(at[len(at)-1][1])
	} else if quoted := quotedByAnsible.FindStringSubmatch(stderr); quoted != nil && bytes.Count(f.text, []byte(quoted[1])) == 1 {
		line = lineAt(f.text, bytes.Index(f.text, []byte(quoted[1])))
	}
	return line
}
