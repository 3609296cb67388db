package terragrunt

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/config"
)

// Volatile finds the variables and generated files that differ each time the unit is evaluated, as with timestamp(), uuid() or
// a command that prints a fresh token. No approval could cover their values. The held command is the second evaluation,
// and again is one of what that does not show.
func (u Unit) Volatile(c, again *Config, command string, held *Held) config.Volatile {
	var v config.Volatile
	ofHeld, ofCommand := c.extraEnv(held.Command), c.extraEnv(command)
	for name, rendered := range c.Inputs {
		variable := "TF_VAR_" + name
		overridden := slices.ContainsFunc([]map[string]string{u.Env, ofHeld, ofCommand}, func(env map[string]string) bool {
			_, set := env[variable]
			return set
		})
		if text, set := held.Env[variable]; set && !overridden && !sameValue(rendered, text) {
			v.Variables = append(v.Variables, name)
		}
	}
	for _, g := range c.Generate {
		path := config.Resolve(held.Dir, g.Path)
		text, err := files.Read(path, files.MaxTerraform)
		if err == nil && !g.Disable && g.IfExists != "skip" && !strings.Contains(unspaced(string(text)), unspaced(g.Contents)) {
			v.Files = append(v.Files, path)
		}
	}
	others := again.extraVariables(command)
	for name, value := range c.extraVariables(command) {
		if others[name] != value {
			v.Variables = append(v.Variables, name)
		}
	}
	was, is := c.RemoteState, again.RemoteState
	if was.Generate.Path != "" && (!bytes.Equal(was.Config, is.Config) || !bytes.Equal(was.Encryption, is.Encryption)) {
		v.Files = append(v.Files, config.Resolve(held.Dir, was.Generate.Path))
	}
	return v
}

// NeedsSecondRender reports whether an approval of the command covers anything that a held command cannot show to be volatile.
func (c *Config) NeedsSecondRender(command string) bool {
	return len(c.Hooks(command)) > 0 || len(c.extraVariables(command)) > 0 || c.RemoteState.Generate.Path != ""
}

// extraVariables returns the variables that extra_arguments give to a command, with -var or in its environment.
func (c *Config) extraVariables(command string) map[string]string {
	fromEnv, fromOptions := map[string]string{}, map[string]string{}
	for variable, value := range c.extraEnv(command) {
		if name, ok := strings.CutPrefix(variable, "TF_VAR_"); ok {
			fromEnv[name] = value
		}
	}
	for _, block := range c.blocksFor(command) {
		words := c.Terraform.Extra[block].Arguments
		for i, word := range words {
			flag, setting, joined := strings.Cut(word, "=")
			if !joined && i+1 < len(words) {
				setting = words[i+1]
			}
			if name, value, _ := strings.Cut(setting, "="); flag == "-var" || flag == "--var" {
				fromOptions[name] += value // the blocks' order is unknown, so any of them may win
			}
		}
	}
	maps.Copy(fromEnv, fromOptions)
	return fromEnv
}

// StableHooks returns a command's hooks, less the words that differ each time the unit is evaluated, such as a backup's name.
func (c *Config) StableHooks(again *Config, command string) []Hook {
	hooks, others := c.Hooks(command), again.Hooks(command)
	for i := range min(len(hooks), len(others)) {
		hooks[i].Execute = slices.Clone(hooks[i].Execute)
		for n := range min(len(hooks[i].Execute), len(others[i].Execute)) {
			hooks[i].Execute[n] = commonWords(hooks[i].Execute[n], others[i].Execute[n])
		}
	}
	return hooks
}

// commonWords returns a, with each word blanked that b does not have in the same place.
func commonWords(a, b string) string {
	words, others := strings.Split(a, " "), strings.Split(b, " ")
	for i := range words {
		if i >= len(others) || words[i] != others[i] {
			words[i] = ""
		}
	}
	return strings.Join(words, " ")
}

func unspaced(text string) string { return strings.Join(strings.Fields(text), "") }

// AwaitNextSecond makes sure that timestamp() gives the next evaluation another value, in whatever format it is then put.
func (c *Config) AwaitNextSecond() {
	time.Sleep(time.Until(c.evaluated.Truncate(time.Second).Add(time.Second)))
}

// sameValue compares an input with its TF_VAR_*, which is JSON unless it is a string, and may have its templates escaped.
func sameValue(rendered json.RawMessage, text string) bool {
	unescape := strings.NewReplacer("$${", "${", "%%{", "%{").Replace
	var was any
	_ = json.Unmarshal(rendered, &was) // it was read as JSON
	return slices.ContainsFunc([]string{text, unescape(text)}, func(spelling string) bool {
		var is any
		return was == spelling || json.Unmarshal([]byte(spelling), &is) == nil && reflect.DeepEqual(was, is)
	})
}
