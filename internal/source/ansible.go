package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/secret"
)

const (
	ansible        = "ansible-inventory"
	ansibleTimeout = time.Minute
	maxListing     = 64 << 20
)

// ansibleEnv makes an inventory that Ansible cannot read a failure instead of an empty list. Scripts
// are left out, so that naming the wrong file cannot run it.
var ansibleEnv = []string{
	"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=true", "ANSIBLE_INVENTORY_ENABLED=auto,yaml,ini,toml",
	"ANSIBLE_INVENTORY_EXPORT=false", "ANSIBLE_NOCOLOR=true", "ANSIBLE_VERBOSITY=0",
	// Ansible refuses to start in any locale but a UTF-8 one, which cron and CI often lack.
	"LC_ALL=" + cmp.Or(map[string]string{"darwin": "en_US.UTF-8"}[runtime.GOOS], "C.UTF-8"),
}

// listing is what `ansible-inventory --list` prints.
type listing struct {
	groups map[string]group
	vars   map[string]hostVars
}

type hostVars map[string]json.RawMessage

type group struct{ Hosts, Children []string }

// list has Ansible itself read the inventory, with its ranges, groups and variable files.
func (inv inventoryFiles) list(ctx context.Context, dir string) (listing, error) {
	limited, cancel := context.WithTimeout(ctx, ansibleTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, ansible, "--inventory", inv[0].path, "--list")
	stdout, stderr := &limitedBuffer{free: maxListing}, &limitedBuffer{free: int(files.MaxSource)}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(secret.Environ(), ansibleEnv...), stdout, stderr
	// Without a terminal it cannot wait for a vault password.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return listing{}, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return listing{}, problem("install ansible-core; if the file is no inventory, "+fixPath,
			"%s is taken for an Ansible inventory, and %s is not on PATH", inv[0].path, ansible)
	case limited.Err() != nil || stdout.free < 0:
		return listing{}, problem("name a smaller inventory", "%s took more than %v to read %s, or printed more than %d MiB",
			ansible, ansibleTimeout, inv[0].path, maxListing>>20)
	case err != nil:
		return listing{}, inv.failure(stderr.text.String())
	}
	var l listing
	var meta struct {
		Meta struct{ Hostvars map[string]hostVars } `json:"_meta"`
	}
	if text := stdout.text.Bytes(); json.Unmarshal(text, &l.groups) != nil || json.Unmarshal(text, &meta) != nil {
		return l, inv.failure("")
	}
	l.vars = meta.Meta.Hostvars
	return l, nil
}

// limitedBuffer is a buffer that fails once it is full, which ends the program that fills it.
type limitedBuffer struct {
	text bytes.Buffer
	free int
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.free -= len(data); b.free < 0 {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(data)
}

// projectDir is where Ansible is run: the nearest folder with an ansible.cfg, as far up as inventory/NAME/FILE needs.
func projectDir(inventory string) string {
	dir := filepath.Dir(inventory)
	for _, up := range []string{".", "..", "../.."} {
		if files.Exists(filepath.Join(dir, up, "ansible.cfg")) {
			return filepath.Join(dir, up)
		}
	}
	return dir
}

// setting is the default of a host variable, and where that default is set.
type setting struct{ value, where string }

var sshSetting = regexp.MustCompile(`(?im)^(ssh_(?:common_|extra_)?args)[ \t]*[=:](.*(?:\n[ \t]+[^\s#;].*)*)`)

// readSettings finds the arguments for ssh in ansible.cfg and the environment, which can route every host through a bastion.
func readSettings(dir string) (map[string]setting, error) {
	settings, path := map[string]setting{}, cmp.Or(os.Getenv("ANSIBLE_CONFIG"), filepath.Join(dir, "ansible.cfg"))
	if files.IsDir(path) {
		path = filepath.Join(path, "ansible.cfg")
	}
	if err := checkForAnsible(path); err != nil {
		return nil, err
	}
	text, _ := readText(path, files.MaxSource) // the file is optional, and Ansible reports one that it cannot read
	for _, at := range sshSetting.FindAllSubmatchIndex(text, -1) {
		value, _, _ := strings.Cut(string(text[at[4]:at[5]]), " ;")
		settings["ansible_"+strings.ToLower(string(text[at[2]:at[3]]))] = setting{value, fileLine(path, lineAt(text, at[0]))}
	}
	for _, name := range sshArgsVars {
		if value, set := os.LookupEnv(strings.ToUpper(name)); set {
			settings[name] = setting{value, "$" + strings.ToUpper(name)}
		}
	}
	return settings, nil
}

// checkForAnsible refuses a file that Ansible would read with no limit.
func checkForAnsible(path string) error {
	if err := files.Check(files.MaxSource, path); err != nil {
		return problem("check that this is the right file, or move it away from the inventory", "cannot read %s: %v", path, errors.Unwrap(err))
	}
	return nil
}

// inventoryFiles are an inventory, and the variable files beside it.
type inventoryFiles []file

func readInventoryFiles(f file) (inventoryFiles, error) {
	inv := inventoryFiles{f}
	for _, folder := range []string{"host_vars", "group_vars"} {
		// The slash leads into a folder that is a link, as a shared group_vars often is.
		err := filepath.WalkDir(filepath.Join(filepath.Dir(f.path), folder)+"/", func(path string, _ fs.DirEntry, _ error) error {
			if files.IsDir(path) {
				return nil
			}
			// Ansible reports the files that cannot be read here.
			if text, err := readText(path, files.MaxSource); err == nil {
				inv = append(inv, file{path: path, text: text})
			}
			return checkForAnsible(path)
		})
		if err != nil {
			return nil, err
		}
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
