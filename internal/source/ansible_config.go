package source

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/files"
)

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

// setting is what a host gets that lacks the variable of that name.
type setting struct{ value, where string }

var sshSetting = regexp.MustCompile(`(?im)^(ssh_(?:common_|extra_)?args)[ \t]*[=:](.*(?:\n[ \t]+[^\s#;].*)*)`)

// readSettings finds the arguments for ssh in ansible.cfg and the environment, which can route every host through a bastion.
func readSettings(dir string) map[string]setting {
	settings, path := map[string]setting{}, cmp.Or(os.Getenv("ANSIBLE_CONFIG"), filepath.Join(dir, "ansible.cfg"))
	text, _ := readText(path, maxText) // there need be none, and a bad one is Ansible's to complain of
	for _, at := range sshSetting.FindAllSubmatchIndex(text, -1) {
		value, _, _ := strings.Cut(string(text[at[4]:at[5]]), " ;")
		settings["ansible_"+strings.ToLower(string(text[at[2]:at[3]]))] = setting{value, place(path, lineAt(text, at[0]))}
	}
	for _, name := range sshArgsVars {
		if value, set := os.LookupEnv(strings.ToUpper(name)); set {
			settings[name] = setting{value, "$" + strings.ToUpper(name)}
		}
	}
	return settings
}
