package config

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
	"github.com/sundown/sundown/internal/lists"
)

// Config reads the little that Terraform's output does not tell: what is declared, and which
// variables are secret. It passes over faults, which Terraform reports better.
type Config struct {
	root, dataDir, workspace string
	parser                   *hclparse.Parser
	// moduleDirs maps a module's call path, such as "a.b", to its folder.
	moduleDirs map[string]string
	declared   map[string]repetition
	// machines are the blocks that declare machines.
	machines []address.Address
}

func Load(dir, dataDir, workspace string) *Config {
	c := &Config{root: dir, dataDir: dataDir, workspace: workspace, parser: hclparse.NewParser(), moduleDirs: map[string]string{}, declared: map[string]repetition{}}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	raw, _ := os.ReadFile(filepath.Join(dataDir, "modules", "modules.json")) // absent with no modules
	_ = json.Unmarshal(raw, &manifest)
	for _, m := range manifest.Modules {
		c.moduleDirs[m.Key] = Resolve(dir, m.Dir)
	}
	c.declare(dir, "", "")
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

func (c *Config) body(path string) hcl.Body {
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
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "locals"}, {Type: "import"}, {Type: "removed"},
}}

// blocks returns those of the types in the module in dir, in the order of its files.
func (c *Config) blocks(dir string, types ...string) hcl.Blocks {
	var blocks hcl.Blocks
	for _, file := range configFiles(dir) {
		content, _, _ := c.body(file).PartialContent(topLevel)
		blocks = append(blocks, content.Blocks...)
	}
	return lists.Filter(blocks, func(b *hcl.Block) bool { return slices.Contains(types, b.Type) })
}

// blockName returns a block's address within its module.
func blockName(block *hcl.Block) string {
	return strings.TrimPrefix(block.Type+"."+strings.Join(block.Labels, "."), "resource.")
}

func argument(block *hcl.Block, name string) *hcl.Attribute {
	content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}

func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
