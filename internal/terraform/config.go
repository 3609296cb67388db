package terraform

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"

	"github.com/sundown/sundown/internal/address"
)

// config reads the little that Terraform's output does not tell: what is declared, and which
// variables are secret. It passes over faults, which Terraform reports better.
type config struct {
	root   string
	parser *hclparse.Parser
	// installed maps a module's call path, such as "a.b", to its folder.
	installed map[string]string
	declared  map[string]repetition
	// machines are the blocks that declare machines.
	machines []address.Address
}

// repetition is the argument that gives a block its instances, if it has one.
type repetition string

const (
	single  repetition = ""
	count   repetition = "count"
	forEach repetition = "for_each"
)

func newConfig(at site) *config {
	c := &config{root: at.dir, parser: hclparse.NewParser(), installed: map[string]string{}, declared: map[string]repetition{}}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	raw, _ := os.ReadFile(filepath.Join(at.data, "modules", "modules.json")) // absent with no modules
	_ = json.Unmarshal(raw, &manifest)
	for _, m := range manifest.Modules {
		c.installed[m.Key] = within(at.dir, m.Dir)
	}
	c.declare(at.dir, "", "")
	return c
}

var configName = regexp.MustCompile(`^[^.].*\.(tf|tofu)(\.json)?$`)

func configFiles(dir string) []string { return filesIn(dir, configName) }

func filesIn(dir string, name *regexp.Regexp) []string {
	var found []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name.MatchString(entry.Name()) {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	return found
}

func (c *config) body(path string) hcl.Body {
	parse := c.parser.ParseHCLFile
	if strings.HasSuffix(path, ".json") {
		parse = c.parser.ParseJSONFile
	}
	if file, _ := parse(path); file != nil {
		return file.Body
	}
	return hcl.EmptyBody()
}

var topLevel = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
}}

func (c *config) blocks(dir string) hcl.Blocks {
	var blocks hcl.Blocks
	for _, file := range configFiles(dir) {
		content, _, _ := c.body(file).PartialContent(topLevel)
		blocks = append(blocks, content.Blocks...)
	}
	return blocks
}

func argument(block *hcl.Block, name string) *hcl.Attribute {
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}

// declare records the blocks of the module in dir, and of those that it calls.
func (c *config) declare(dir, prefix, call string) {
	for _, block := range c.blocks(dir) {
		if block.Type == "variable" {
			continue
		}
		name := prefix + strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
		how := c.declared[name] // an override file declares it a second time
		for _, r := range []repetition{count, forEach} {
			if argument(block, string(r)) != nil {
				how = r
			}
		}
		c.declared[name] = how
		if a, err := address.Parse(name); err == nil && declaresMachine(block) {
			c.machines = append(c.machines, a)
		}
		if child, ok := c.installed[call+block.Labels[0]]; ok && block.Type == "module" {
			c.declare(child, name+".", call+block.Labels[0]+".")
		}
	}
}

// declaresMachine knows a terraform_data for a machine only if its input is written out as an object.
func declaresMachine(block *hcl.Block) bool {
	if _, known := machineTypes[block.Labels[0]]; !known || block.Type != "resource" {
		return false
	}
	if block.Labels[0] != "terraform_data" {
		return true
	}
	input := argument(block, "input")
	if input == nil {
		return false
	}
	pairs, _ := hcl.ExprMap(input.Expr)
	return slices.ContainsFunc(pairs, func(pair hcl.KeyValuePair) bool { return literal(pair.Key) == "address" })
}

// declares reports whether the configuration has a's block, with keys of the kind that a gives.
func (c *config) declares(a address.Address) bool {
	var steps []address.Step
	for _, m := range a.Modules {
		steps = append(steps, address.Step{Name: "module." + m.Name, Key: m.Key})
	}
	if a.Resource.Name != "" {
		steps = append(steps, a.Resource)
	}
	name := ""
	for i, step := range steps {
		name = strings.TrimPrefix(name+"."+step.Name, ".")
		how, ok := c.declared[name]
		whole := step.Key == "" && i == len(steps)-1
		if !ok || !whole && how != repetitionOf(step.Key) {
			return false
		}
	}
	return true
}

func repetitionOf(key string) repetition {
	switch {
	case key == "":
		return single
	case key[0] == '"':
		return forEach
	}
	return count
}
