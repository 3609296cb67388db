package config

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/terraform/state"
)

// Digest hashes all that Terraform reads from disk and from the shell: the modules' code, the variables' values, and the
// files that the code names. It includes no path, so it is the same in any copy of the folder. Secrets are left out, for the
// reasons given at Revision.
func (c *Config) Digest(options []VariableOption) string {
	var code bytes.Buffer
	given := c.writeVariables(&code, options)
	var t fileUses
	t.addModule(pathEvaluator{config: c, given: given, dir: c.root.Dir}, "")
	for _, dir := range t.dirs {
		for _, file := range configFiles(dir) {
			fmt.Fprintf(&code, "%s\n", bytes.Join(c.tokens(file), []byte{0}))
		}
	}
	c.writeFiles(&code, t)
	return fmt.Sprintf("%.16x", sha256.Sum256(code.Bytes()))
}

// writeVariables writes the values that are no secret, and returns them all.
func (c *Config) writeVariables(to *bytes.Buffer, options []VariableOption) map[string][]any {
	given, final := c.variableValues(options), map[string][]any{}
	for _, block := range c.blocks(c.root.Dir, "variable") {
		name := block.Labels[0]
		if len(given[name]) == 0 {
			continue
		}
		final[name] = given[name][len(given[name])-1]
		if slices.Contains(c.root.Volatile.Variables, name) {
			continue
		}
		value := final[name][0]
		if parsed := final[name][len(final[name])-1]; parsed != nil {
			value = parsed
		}
		var leaves [][2]string
		state.Walk(value, []string{name}, func(keys []string, text string) {
			if !isSensitive(block) && !secret.Named(keys...) {
				leaves = append(leaves, [2]string{strings.Join(keys, "."), text})
			}
		})
		slices.SortStableFunc(leaves, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
		fmt.Fprintf(to, "%q\n", leaves)
	}
	return final
}

var fileName = regexp.MustCompile(`[\pL\pN_.@+-]+`)

// writeFiles appends the digests of the files that the code reads. Where a path could be anything, only the files whose
// names appear somewhere count, or a log in the folder would change the digest.
func (c *Config) writeFiles(code *bytes.Buffer, t fileUses) {
	excluded, maybeWritten := c.excludedFiles(t)
	named, done := map[string]bool{}, map[string]bool{}
	learn := func(text []byte) {
		for _, name := range fileName.FindAll(text, -1) {
			named[string(name)] = true
		}
	}
	learn(code.Bytes())
	for _, onlyVague := range []bool{false, true} {
		for _, r := range t.reads {
			if done[r.pattern] || c.isVague(r.pattern) != onlyVague {
				continue
			}
			done[r.pattern] = true
			for _, file := range c.glob(r.pattern) {
				name := filepath.Base(file)
				if excluded[file] || maybeWritten[file] && wildcard.MatchString(r.pattern) || onlyVague && !named[name] ||
					isSecretName(strings.TrimSuffix(name, filepath.Ext(name))) && isPasswordSized(file) {
					continue
				}
				head, sum := readFile(file)
				learn(head)
				fmt.Fprintf(code, "%q %x\n", name, sum)
			}
		}
	}
}

// excludedFiles returns the files that the configuration writes or reads a secret from, and those that it may write.
func (c *Config) excludedFiles(t fileUses) (excluded, maybeWritten map[string]bool) {
	excluded, maybeWritten = map[string]bool{}, map[string]bool{}
	for _, file := range c.root.Volatile.Files {
		excluded[file] = true
	}
	for _, pattern := range slices.DeleteFunc(t.writes, c.isVague) {
		for _, file := range c.glob(pattern) {
			maybeWritten[file], excluded[file] = true, excluded[file] || !wildcard.MatchString(pattern)
		}
	}
	for _, r := range t.reads {
		if r.secret && !c.isVague(r.pattern) {
			for _, file := range c.glob(r.pattern) {
				excluded[file] = excluded[file] || r.login || isPasswordSized(file)
			}
		}
	}
	return excluded, maybeWritten
}

// isPasswordSized reports whether a file is as short as a password, and hardly a script.
func isPasswordSized(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Size() <= 64
}

// readFile returns a file's beginning, and the digest of it all. Terraform reports one that cannot be read.
func readFile(path string) (head, sum []byte) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	hash := sha256.New()
	head, _ = io.ReadAll(io.TeeReader(io.LimitReader(file, 1<<20), hash))
	_, _ = io.Copy(hash, file)
	return head, hash.Sum(nil)
}

// Revision is a digest of what a plan was made from: the modules' code and the variables' values.
//
// The planned values themselves would not do. Some are unknown until an earlier step has run, and
// others, such as a time or a fresh token, differ in every plan, so no approval could ever cover them.
// Secret variables are left out: they may be renewed during a run, and a digest could give a weak one away.
func (c *Config) Revision(saved *tfjson.Plan) string {
	digest := sha256.New()
	dirs := append(slices.Collect(maps.Values(c.moduleDirs)), c.root.Dir)
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		for _, file := range configFiles(dir) {
			_, _ = fmt.Fprintf(digest, "%q", c.tokens(file)) // a hash takes any write
		}
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Variables)) {
		declared := saved.Config.RootModule.Variables[name]
		if declared != nil && !declared.Sensitive && !secret.Named(name) && !slices.Contains(c.root.Volatile.Variables, name) {
			_, _ = fmt.Fprintf(digest, "%q %q", name, saved.Variables[name].Value)
		}
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
}

// tokens returns a file without its comments and layout.
func (c *Config) tokens(path string) [][]byte {
	c.body(path)
	file := c.parser.Files()[path]
	if file == nil || slices.Contains(c.root.Volatile.Files, path) {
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
