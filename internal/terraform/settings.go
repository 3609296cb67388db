package terraform

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/sundown/sundown/spec"
)

// Settings is what a root module's files say of how it is run.
type Settings struct {
	// Workspace is empty for the default one.
	Workspace string
	// Unset are the required variables that nothing gives a value, and VarFiles the files that might.
	Unset, VarFiles []string
	// RancherURL and RancherCAFile are set where the rancher2 provider has them written out.
	RancherURL, RancherCAFile string
}

// IsRoot reports whether a folder holds a Terraform configuration, or Terragrunt's.
func IsRoot(dir string) bool { return len(configFiles(dir))+len(filesIn(dir, terragruntName)) > 0 }

// InitialisedByOpenTofu reports whether OpenTofu wrote the folder's lock file, which Terraform then cannot use.
func InitialisedByOpenTofu(dir string) bool {
	lock, _ := os.ReadFile(filepath.Join(dir, lockFile)) // absent with no providers
	return bytes.Contains(lock, []byte(`"tofu init"`))
}

var varFile = regexp.MustCompile(`\.tfvars(\.json)?$`)

// ReadSettings reads only the files, and runs nothing.
func ReadSettings(cfg spec.Terraform) (Settings, error) {
	m, err := locate(cfg, spec.CodeTerraformConfig, quiet)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{Unset: m.config.unsetVariables(m.args.variables())}
	if m.workspace != defaultWorkspace {
		s.Workspace = m.workspace
	}
	for _, file := range filesIn(m.home.dir, varFile) {
		if name := filepath.Base(file); !defaultVarFile.MatchString(name) && !autoVarFile.MatchString(name) {
			s.VarFiles = append(s.VarFiles, name)
		}
	}
	s.RancherURL, s.RancherCAFile = m.config.rancherProvider()
	return s, nil
}

var (
	providers = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "provider", LabelNames: []string{"name"}}}}
	atRoot    = &hcl.EvalContext{Variables: map[string]cty.Value{
		"path": cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal("."), "root": cty.StringVal(".")}),
	}}
)

// rancherProvider tells nothing where there are several, since any of them may be the cluster's.
func (c *config) rancherProvider() (url, caFile string) {
	var found hcl.Blocks
	for _, file := range configFiles(c.root) {
		content, _, _ := c.body(file).PartialContent(providers)
		found = append(found, slices.DeleteFunc(content.Blocks, func(b *hcl.Block) bool { return b.Labels[0] != "rancher2" })...)
	}
	if len(found) != 1 {
		return "", ""
	}
	if a := argument(found[0], "api_url"); a != nil {
		url = scalar(literal(a.Expr))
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
