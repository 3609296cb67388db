// Package config reads from Terraform's configuration files what its commands do not report: the declared
// blocks, the variables' values, and a digest of everything that a plan is made from.
package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// Config is a root module and the modules that it calls. It ignores errors in them, which Terraform reports better.
type Config struct {
	root   Root
	parser *hclparse.Parser
	// moduleDirs maps a module's call path, such as "a.b", to its folder.
	moduleDirs map[string]string
	declared   map[string]repetition
	// machines are the blocks that declare machines.
	machines []address.Address
	// refused holds the error for each file that is too large, or never ends.
	refused map[string]error
}

// Root is a root module, as one command finds it.
type Root struct {
	// DataDir says where init installed the other modules.
	Dir, DataDir, Workspace string
	// Env is the command's environment.
	Env      map[string]string
	Volatile Volatile
}

// Volatile are the variables and files that a wrapper gives new contents for each command. No digest covers them.
type Volatile struct{ Variables, Files []string }

// Load reads a root module.
func Load(root Root) *Config {
	dir, dataDir := root.Dir, root.DataDir
	c := &Config{root: root, parser: hclparse.NewParser(), moduleDirs: map[string]string{}, declared: map[string]repetition{}}
	c.refused = map[string]error{}
	c.read(filepath.Join(dir, LockFile)) // to refuse it before Terraform reads it
	var manifest struct{ Modules []struct{ Key, Dir string } }
	raw, _ := c.read(filepath.Join(dataDir, "modules", "modules.json")) // absent with no modules
	_ = json.Unmarshal(raw, &manifest)
	for _, m := range manifest.Modules {
		c.moduleDirs[m.Key] = Resolve(dir, m.Dir)
	}
	c.declare(dir, "", "")
	return c
}

// Reload reads the files again.
func (c *Config) Reload() *Config { return Load(c.root) }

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
	parse := c.parser.ParseHCL
	if strings.HasSuffix(path, ".json") {
		parse = c.parser.ParseJSON
	}
	file := c.parser.Files()[path]
	if file == nil {
		if text, ok := c.read(path); ok {
			file, _ = parse(text, path)
		}
	}
	if file == nil {
		return hcl.EmptyBody()
	}
	return file.Body
}

// read leaves a file that is absent or closed to this user for Terraform to report.
func (c *Config) read(path string) (text []byte, ok bool) {
	if c.refused[path] != nil {
		return nil, false
	}
	text, err := files.Read(path, files.MaxTerraform)
	if files.IsRefusal(err) {
		c.refused[path] = err
	}
	return text, err == nil
}

// Refused returns a problem for each file so far that was too large to read, or never ended.
func (c *Config) Refused() error {
	return errors.Join(lists.Map(slices.Sorted(maps.Keys(c.refused)), func(path string) error {
		return fault.New(spec.CodeTerraformConfig, "split the file, or move it away if it does not belong there", "cannot %v", c.refused[path])
	})...)
}

var topLevel = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "terraform"}, {Type: "locals"}, {Type: "import"}, {Type: "removed"},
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

// Resolve returns path, taken from dir if it is relative.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// LockFile is the name of the dependency lock file.
const LockFile = ".terraform.lock.hcl"

var (
	tofuName       = regexp.MustCompile(`^([^.].*)\.tofu(\.json)?$`)
	unitName       = regexp.MustCompile(`^terragrunt\.hcl(\.json)?$`)
	terragruntName = regexp.MustCompile(`^(terragrunt(\.stack)?\.hcl(\.json)?|\.terragrunt-cache)$`)
)

// RootDir returns the real path of the root module or the Terragrunt unit that terraform.dir names. It refuses any other
// folder of Terragrunt's, whose inputs and state Terraform alone would not find.
func RootDir(named string) (string, error) {
	const fix = "set terraform.dir to the folder in which you run Terraform"
	dir, err := filepath.EvalSymlinks(named)
	switch terragrunt := filesIn(dir, terragruntName); {
	case err != nil:
		return "", fault.New(spec.CodeTerraformConfig, fix, "cannot open terraform.dir: %v", err)
	case UnitFile(dir) != "":
	case len(terragrunt) > 0:
		return "", fault.New(spec.CodeTerraformConfig,
			"set terraform.dir to one unit, which has a terragrunt.hcl; `terragrunt stack generate` puts a stack's units under .terragrunt-stack",
			"%s is Terragrunt's (it holds %s), and is no unit", named, filepath.Base(terragrunt[0]))
	case len(configFiles(dir)) == 0:
		return "", fault.New(spec.CodeTerraformConfig, fix, "%s holds no Terraform configuration", named)
	}
	return filepath.Abs(dir)
}

// UnitFile returns the folder's terragrunt.hcl, or "" if it is no Terragrunt unit.
func UnitFile(dir string) string { return cmp.Or(filesIn(dir, unitName)...) }

// IsRoot reports whether a folder holds a Terraform configuration, or Terragrunt's.
func IsRoot(dir string) bool { return len(configFiles(dir))+len(filesIn(dir, terragruntName)) > 0 }

// InitialisedByOpenTofu reports whether OpenTofu wrote the folder's lock file, which Terraform then cannot use.
func InitialisedByOpenTofu(dir string) bool {
	lock, _ := files.Read(filepath.Join(dir, LockFile), files.MaxTerraform) // absent with no providers
	return bytes.Contains(lock, []byte(`"tofu init"`))
}

// TofuFile returns a file of the configuration that only OpenTofu reads, or "" if there is none.
func (c *Config) TofuFile() string {
	for _, dir := range append([]string{c.root.Dir}, slices.Sorted(maps.Values(c.moduleDirs))...) {
		for _, file := range filesIn(dir, tofuName) {
			// A published module may be written for both programs, with a .tf file beside each .tofu file.
			twin := filepath.Join(dir, tofuName.ReplaceAllString(filepath.Base(file), "$1.tf$2"))
			if !strings.HasPrefix(dir, filepath.Join(c.root.DataDir, "modules")) || !files.Exists(twin) {
				return file
			}
		}
	}
	return ""
}

// Encrypts reports whether the root module has OpenTofu's encryption block.
func (c *Config) Encrypts() bool {
	return slices.ContainsFunc(c.blocks(c.root.Dir, "terraform"), func(block *hcl.Block) bool {
		content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "encryption"}}})
		return len(content.Blocks) > 0
	})
}

var atRoot = &hcl.EvalContext{Variables: map[string]cty.Value{
	"path": cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal("."), "root": cty.StringVal(".")}),
}}

// RancherProvider returns the rancher2 provider's settings. With several providers it returns none, since any may be the
// cluster's.
func (c *Config) RancherProvider() (url, caFile string) {
	found := slices.DeleteFunc(c.blocks(c.root.Dir, "provider"), func(b *hcl.Block) bool { return b.Labels[0] != "rancher2" })
	if len(found) != 1 {
		return "", ""
	}
	if a := argument(found[0], "api_url"); a != nil {
		url = state.ScalarText(literal(a.Expr))
	}
	if a := argument(found[0], "ca_certs"); a != nil {
		caFile = fileArgument(a.Expr)
	}
	return url, caFile
}

// fileArgument returns PATH from file(PATH), and "" for any other expression.
func fileArgument(expr hcl.Expression) string {
	call, diags := hcl.ExprCall(expr)
	if diags.HasErrors() || call.Name != "file" || len(call.Arguments) != 1 {
		return ""
	}
	path, diags := call.Arguments[0].Value(atRoot)
	if diags.HasErrors() || path.Type() != cty.String || path.IsNull() {
		return ""
	}
	return path.AsString()
}
