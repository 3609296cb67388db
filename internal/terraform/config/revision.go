package config

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/secret"
)

// Revision is a digest of what a plan was made from: the modules' code and the variables' values.
//
// The planned values themselves would not do. Some are unknown until an earlier step has run, and
// others, such as a time or a fresh token, differ in every plan, so no approval could ever cover them.
// Secret variables are left out: they may be renewed during a run, and a digest could give a weak one away.
func (c *Config) Revision(saved *tfjson.Plan) string {
	digest := sha256.New()
	dirs := append(slices.Collect(maps.Values(c.moduleDirs)), c.root)
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		for _, file := range configFiles(dir) {
			_, _ = fmt.Fprintf(digest, "%q", c.tokens(file)) // a hash takes any write
		}
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Variables)) {
		if declared := saved.Config.RootModule.Variables[name]; declared != nil && !declared.Sensitive && !secret.Named(name) {
			_, _ = fmt.Fprintf(digest, "%q %q", name, saved.Variables[name].Value)
		}
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
}

// tokens returns a file without its comments and layout.
func (c *Config) tokens(path string) [][]byte {
	c.body(path)
	file := c.parser.Files()[path]
	if file == nil {
		return nil
	}
	if _, native := file.Body.(*hclsyntax.Body); !native {
		return [][]byte{file.Bytes}
	}
	var words [][]byte
	tokens, _ := hclsyntax.LexConfig(file.Bytes, path, hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			words = append(words, token.Bytes)
		}
	}
	return words
}
