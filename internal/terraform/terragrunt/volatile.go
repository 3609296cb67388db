package terragrunt

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/config"
)

// Volatile finds the inputs and generated files that differ each time the unit is evaluated, as with timestamp(), uuid() or
// a command that prints a fresh token. No approval could cover their values. The held command is the second evaluation.
func (u Unit) Volatile(c *Config, command string, held *Held) config.Volatile {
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
	return v
}

// StableHooks returns a command's hooks, less the words that differ each time the unit is evaluated, such as a backup's name.
func (u Unit) StableHooks(ctx context.Context, c *Config, command string) ([]Hook, error) {
	hooks := c.Hooks(command)
	again, err := u.Render(ctx)
	if err != nil {
		return nil, err
	}
	others := again.Hooks(command)
	for i := range min(len(hooks), len(others)) {
		hooks[i].Execute = slices.Clone(hooks[i].Execute)
		for n := range min(len(hooks[i].Execute), len(others[i].Execute)) {
			hooks[i].Execute[n] = commonWords(hooks[i].Execute[n], others[i].Execute[n])
		}
	}
	return hooks, nil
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
