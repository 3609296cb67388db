package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/sundown/sundown/internal/files"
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
	stdout, stderr := &limitedBuffer{free: maxListing}, &limitedBuffer{free: maxText}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), ansibleEnv...), stdout, stderr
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
func readSettings(dir string) map[string]setting {
	settings, path := map[string]setting{}, cmp.Or(os.Getenv("ANSIBLE_CONFIG"), filepath.Join(dir, "ansible.cfg"))
	text, _ := readText(path, maxText) // the file is optional, and Ansible reports one that it cannot read
	for _, at := range sshSetting.FindAllSubmatchIndex(text, -1) {
		value, _, _ := strings.Cut(string(text[at[4]:at[5]]), " ;")
		settings["ansible_"+strings.ToLower(string(text[at[2]:at[3]]))] = setting{value, fileLine(path, lineAt(text, at[0]))}
	}
	for _, name := range sshArgsVars {
		if value, set := os.LookupEnv(strings.ToUpper(name)); set {
			settings[name] = setting{value, "$" + strings.ToUpper(name)}
		}
	}
	return settings
}
