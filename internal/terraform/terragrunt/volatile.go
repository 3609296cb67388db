package terragrunt

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/config"
)

// Volatile finds the inputs and generated files that differ each time the unit is evaluated, as with timestamp(), uuid() or
// a command that prints a fresh token. No approval could cover their values. The held command is the second evaluation.
func (u Unit) Volatile(c *Config, held *Held) config.Volatile {
	var v config.Volatile
	for name, rendered := range c.Inputs {
		_, overridden := u.Env["TF_VAR_"+name]
		if text, set := held.Env["TF_VAR_"+name]; set && !overridden && (c.holdsTheTime(text) || !sameValue(rendered, text)) {
			v.Variables = append(v.Variables, name)
		}
	}
	for _, g := range c.Generate {
		path := config.Resolve(held.Dir, g.Path)
		text, err := files.Read(path, files.MaxTerraform)
		if err == nil && !g.Disable && g.IfExists != "skip" && (c.holdsTheTime(g.Contents) || !strings.Contains(unspaced(string(text)), unspaced(g.Contents))) {
			v.Files = append(v.Files, path)
		}
	}
	return v
}

func unspaced(text string) string { return strings.Join(strings.Fields(text), "") }

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// holdsTheTime catches timestamp(), which gives the same twice within a second.
func (c *Config) holdsTheTime(text string) bool {
	return slices.ContainsFunc(timestamp.FindAllString(text, -1), func(match string) bool {
		t, err := time.Parse(time.RFC3339, match)
		return err == nil && !t.Before(c.began.Truncate(time.Second)) && !t.After(time.Now())
	})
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
