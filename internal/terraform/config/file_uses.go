package config

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/terraform/state"
)

// fileUses is the files that a configuration reads and writes, as patterns.
type fileUses struct {
	reads  []fileRead
	writes []string
	// dirs are the modules' folders, in an order that does not depend on where they are.
	dirs []string
}

type fileRead struct {
	pattern string
	// secret is set if the argument that reads the file suggests a secret, and login if it is a credential.
	secret, login bool
}

// addModule adds a module, and those that it calls. Its key is its call path, with a dot after it.
func (t *fileUses) addModule(e pathEvaluator, key string) {
	t.dirs = append(t.dirs, e.dir)
	for _, e.block = range e.config.blocks(e.dir, "resource", "data", "ephemeral", "module", "provider", "output", "locals", "import") {
		place := []string{e.block.Type}
		if e.block.Type == "resource" || e.block.Type == "data" {
			place = append(place, e.block.Labels[0])
		}
		t.addBody(e, e.block.Body, place)
		if e.block.Type != "module" {
			continue
		}
		if dir, ok := e.config.moduleDirs[key+e.block.Labels[0]]; ok {
			t.addModule(pathEvaluator{config: e.config, dir: dir, call: e.block, caller: &e}, key+e.block.Labels[0]+".")
		}
	}
}

var (
	readingArgument = regexp.MustCompile(`^(data local_(sensitive_)?file filename|\w+ archive_file source_file|.* provisioner \S+ (source|scripts?))$`)
	writingArgument = regexp.MustCompile(`^(resource local_(sensitive_)?file filename|\w+ archive_file output_path)$`)
	redirection     = regexp.MustCompile(`(?:>|\btee(?: -a)? |\s-o )\s*['"]?([^\s'";|&>]+)`)
	fileFunction    = regexp.MustCompile(`^(core::)?(templatefile|file(exists|md5|sha\d+|base64(sha\d+)?)?)$`)
)

func (t *fileUses) addBody(e pathEvaluator, body hcl.Body, place []string) {
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			t.addBody(e, block.Body, slices.Concat(place, []string{block.Type}, block.Labels))
		}
	}
	arguments, _ := body.JustAttributes() // which complains of the blocks
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		expr, where := arguments[name].Expr, strings.Join(place, " ")+" "+name
		how := fileRead{secret: isSecretName(name) || strings.HasPrefix(where, "data local_sensitive_file ")}
		how.login = how.secret && (place[0] == "provider" || slices.Contains(place, "connection"))
		switch {
		case readingArgument.MatchString(where):
			t.addReads(how, e.paths(expr))
		case writingArgument.MatchString(where):
			t.writes = append(t.writes, e.paths(expr)...)
		case strings.HasSuffix(where, " local-exec command"):
			for _, match := range redirection.FindAllStringSubmatch(strings.Join(e.paths(expr), "\n"), -1) {
				t.writes = append(t.writes, match[1])
			}
		}
		t.addCalls(e, expr, how, true)
	}
}

// isSecretName reports whether an argument's name suggests a secret. User data is redacted in messages, but counts as code
// here.
func isSecretName(name string) bool {
	return secret.Named(name) && !strings.Contains(strings.ReplaceAll(name, "_", ""), "userdata")
}

// addCalls adds what an expression's functions read and, if nested is set, what its templates' do.
func (t *fileUses) addCalls(e pathEvaluator, expr hcl.Expression, how fileRead, nested bool) {
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		for _, template := range templatesIn(literal(expr)) {
			t.addCalls(e, template, how, nested)
		}
		return
	}
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range object.Items {
				if isSecretName(state.ScalarText(literal(item.KeyExpr))) {
					t.addCalls(e, item.ValueExpr, fileRead{secret: true}, false)
				}
			}
		}
		switch call, ok := node.(*hclsyntax.FunctionCallExpr); {
		case !ok || len(call.Args) == 0:
		case call.Name == "sensitive":
			how.secret = true
		case call.Name == "fileset" && len(call.Args) == 2:
			t.addReads(how, product("/", [][]string{e.paths(call.Args[0]), e.paths(call.Args[1])}))
		case fileFunction.MatchString(call.Name):
			paths := e.paths(call.Args[0])
			t.addReads(how, paths)
			if nested && call.Name == "templatefile" {
				t.addTemplates(e, paths, how)
			}
		}
		return nil
	})
}

func (t *fileUses) addTemplates(e pathEvaluator, patterns []string, how fileRead) {
	for _, pattern := range lists.Filter(patterns, func(p string) bool { return !e.config.isVague(p) }) {
		for _, file := range e.config.glob(pattern) {
			text, _ := e.config.read(file) // Terraform reports one that it cannot read
			for _, template := range templatesIn(string(text)) {
				t.addCalls(e, template, how, false)
			}
		}
	}
}

func (t *fileUses) addReads(how fileRead, patterns []string) {
	for _, how.pattern = range patterns {
		t.reads = append(t.reads, how)
	}
}

var (
	// wildcard matches unknownPart and the wildcards of fileset.
	wildcard = regexp.MustCompile(`\x00+|\*\*/?|[*?]|\{[^}]*\}|\[[^\]]*\]`)
	// terraformOutput matches the names of what Terraform writes.
	terraformOutput = regexp.MustCompile(`\.tfstate|tfplan|\.plan$|^crash\.log$|^\.terraform|^\.git$`)
	onlyDots        = regexp.MustCompile(`^[./\x00]*$`)
)

// isVague reports whether a pattern could match any file in a module's folder or above it.
func (c *Config) isVague(pattern string) bool {
	before, after, unknown := strings.Cut(pattern, unknownPart)
	return unknown && onlyDots.MatchString(after) && (onlyDots.MatchString(before) || IsRoot(Resolve(c.root.Dir, before)))
}

// glob returns the files that a pattern could match, except those that Terraform writes.
func (c *Config) glob(pattern string) (found []string) {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, Terraform fails too
		pattern = filepath.Join(home, rest)
	}
	take := func(file string) {
		info, err := os.Stat(file)
		relative, _ := filepath.Rel(c.root.Dir, file) // both are absolute
		own := slices.ContainsFunc(strings.Split(relative, "/"), terraformOutput.MatchString) ||
			strings.HasPrefix(file, c.root.DataDir+"/") || file == Resolve(c.root.Dir, c.root.Env["TF_LOG_PATH"])
		if err == nil && info.Mode().IsRegular() && !own {
			found = append(found, file)
		}
	}
	at := wildcard.FindStringIndex(pattern)
	if at == nil {
		take(Resolve(c.root.Dir, pattern))
		return found
	}
	fixed := pattern[:strings.LastIndex(pattern[:at[0]], "/")+1]
	dir, rest := Resolve(c.root.Dir, fixed), filepath.Clean(pattern[len(fixed):])
	// An unknown part may hold slashes, but that is no reason to search the whole machine.
	deep := strings.Contains(rest, "**") || strings.Contains(rest, unknownPart) && !filepath.IsAbs(fixed)
	fits := globRegexp(rest)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be listed, Terraform cannot list
			return fs.SkipDir
		case path == ".":
		case entry.IsDir() && (terraformOutput.MatchString(entry.Name()) || !deep && strings.Count(path, "/") >= strings.Count(rest, "/")):
			return fs.SkipDir
		case fits.MatchString("./"+path) && !configName.MatchString(entry.Name()) && !varFile.MatchString(path):
			take(filepath.Join(dir, path)) // code and variables count by their meaning
		}
		return nil
	})
	return found
}

// globRegexp matches a path that begins with "./". It may match more than the pattern does.
func globRegexp(pattern string) *regexp.Regexp {
	pattern = strings.ToValidUTF8(pattern, "?")
	wildcards, text := wildcard.FindAllString(pattern, -1), ""
	for i, between := range wildcard.Split(pattern, -1) {
		switch text += regexp.QuoteMeta(between); {
		case i == len(wildcards):
		case strings.HasPrefix(wildcards[i], "**") || strings.ContainsAny(wildcards[i], unknownPart+"/"):
			text += ".*"
		case strings.HasPrefix(wildcards[i], "{") && !strings.ContainsAny(wildcards[i], "*?["):
			text += "(" + strings.ReplaceAll(regexp.QuoteMeta(strings.Trim(wildcards[i], "{}")), ",", "|") + ")"
		default:
			text += "[^/]*"
		}
	}
	return regexp.MustCompile(`^(\./)?` + text + `$`)
}
