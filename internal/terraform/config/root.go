package config

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

const (
	LockFile = ".terraform.lock.hcl"
	// OverrideFile sorts after the user's own overrides, and the last one wins.
	OverrideFile = "~sundown_override.tf"
)

var (
	tofuName       = regexp.MustCompile(`^([^.].*)\.tofu(\.json)?$`)
	terragruntName = regexp.MustCompile(`^(terragrunt(\.stack)?\.hcl(\.json)?|\.terragrunt-cache)$`)
)

const fixDir = "set terraform.dir to the folder in which you run Terraform"

// RootDir returns the real path of the root module that terraform.dir names.
func RootDir(named string) (string, error) {
	dir, err := filepath.EvalSymlinks(named)
	if err != nil {
		return "", fault.New(spec.CodeTerraformConfig, fixDir, "cannot open terraform.dir: %v", err)
	}
	return dir, checkRoot(dir, named)
}

// checkRoot refuses a folder that is no root module, or whose inputs and state only Terragrunt would find.
func checkRoot(dir, named string) error {
	if found := filesIn(dir, terragruntName); len(found) > 0 {
		return fault.New(spec.CodeTerraformConfig,
			"leave this folder out of the spec, and run terragrunt yourself afterwards; for its nodes, name a file saved with `terragrunt state pull`",
			"%s is a Terragrunt folder (it holds %s), and Sundown cannot run Terragrunt", dir, filepath.Base(found[0]))
	}
	if len(configFiles(dir)) == 0 {
		return fault.New(spec.CodeTerraformConfig, fixDir, "%s holds no Terraform configuration", named)
	}
	return nil
}

// IsRoot reports whether a folder holds a Terraform configuration, or Terragrunt's.
func IsRoot(dir string) bool { return len(configFiles(dir))+len(filesIn(dir, terragruntName)) > 0 }

// InitialisedByOpenTofu reports whether OpenTofu wrote the folder's lock file, which Terraform then cannot use.
func InitialisedByOpenTofu(dir string) bool {
	lock, _ := os.ReadFile(filepath.Join(dir, LockFile)) // absent with no providers
	return bytes.Contains(lock, []byte(`"tofu init"`))
}

// TofuFile returns a file of the configuration that only OpenTofu reads, or "" if there is none.
func (c *Config) TofuFile() string {
	for _, dir := range append([]string{c.root}, slices.Sorted(maps.Values(c.moduleDirs))...) {
		for _, file := range filesIn(dir, tofuName) {
			// A published module may be written for both programs, with a .tf file beside each .tofu file.
			twin := filepath.Join(dir, tofuName.ReplaceAllString(filepath.Base(file), "$1.tf$2"))
			if !strings.HasPrefix(dir, filepath.Join(c.dataDir, "modules")) || !files.Exists(twin) {
				return file
			}
		}
	}
	return ""
}

var atRoot = &hcl.EvalContext{Variables: map[string]cty.Value{
	"path": cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal("."), "root": cty.StringVal(".")}),
}}

// RancherProvider tells nothing where there are several, since any of them may be the cluster's.
func (c *Config) RancherProvider() (url, caFile string) {
	found := slices.DeleteFunc(c.blocks(c.root, "provider"), func(b *hcl.Block) bool { return b.Labels[0] != "rancher2" })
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
