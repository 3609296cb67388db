package terraform

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/secret"
)

// traffic is the files that a configuration reads and writes, as patterns.
type traffic struct {
	reads  []read
	writes []string
	// dirs are the modules' folders, in an order that does not depend on where they are.
	dirs []string
}

type read struct {
	pattern string
	// secret is set where the place of the read says that it is of a secret, and login where that is a credential.
	secret, login bool
}

var codeBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "locals"}, {Type: "import"},
}}

// code returns the blocks of a module that can call a function.
func (c *config) code(dir string) (blocks hcl.Blocks) {
	for _, file := range configFiles(dir) {
		content, _, _ := c.body(file).PartialContent(codeBlocks)
		blocks = append(blocks, content.Blocks...)
	}
	return blocks
}

// addModule adds a module, and those that it calls. Its key is its call path, with a dot after it.
func (t *traffic) addModule(e evaluator, key string) {
	t.dirs = append(t.dirs, e.dir)
	for _, e.block = range e.module.config.code(e.dir) {
		place := []string{e.block.Type}
		if e.block.Type == "resource" || e.block.Type == "data" {
			place = append(place, e.block.Labels[0])
		}
		t.addBody(e, e.block.Body, place)
		if e.block.Type != "module" {
			continue
		}
		if dir, ok := e.module.config.installed[key+e.block.Labels[0]]; ok {
			t.addModule(evaluator{module: e.module, dir: dir, call: e.block, caller: &e}, key+e.block.Labels[0]+".")
		}
	}
}

var (
	readingArgument = regexp.MustCompile(`^(data local_(sensitive_)?file filename|\w+ archive_file source_file|.* provisioner \S+ (source|scripts?))$`)
	writingArgument = regexp.MustCompile(`^(resource local_(sensitive_)?file filename|\w+ archive_file output_path)$`)
	redirection     = regexp.MustCompile(`(?:>|\btee(?: -a)? |\s-o )\s*['"]?([^\s'";|&>]+)`)
	fileFunction    = regexp.MustCompile(`^(core::)?(templatefile|file(exists|md5|sha\d+|base64(sha\d+)?)?)$`)
)

func (t *traffic) addBody(e evaluator, body hcl.Body, place []string) {
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			t.addBody(e, block.Body, slices.Concat(place, []string{block.Type}, block.Labels))
		}
	}
	arguments, _ := body.JustAttributes() // which complains of the blocks
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		expr, where := arguments[name].Expr, strings.Join(place, " ")+" "+name
		how := read{secret: soundsSecret(name) || strings.HasPrefix(where, "data local_sensitive_file ")}
		how.login = how.secret && (place[0] == "provider" || slices.Contains(place, "connection"))
		switch {
		case readingArgument.MatchString(where):
			t.read(how, e.paths(expr))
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

// soundsSecret leaves out user data, which is redacted for what it may hold, but is code.
func soundsSecret(name string) bool {
	return secret.Named(name) && !strings.Contains(strings.ReplaceAll(name, "_", ""), "userdata")
}

// addCalls adds what an expression's functions read and, if nested is set, what its templates' do.
func (t *traffic) addCalls(e evaluator, expr hcl.Expression, how read, nested bool) {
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
				if soundsSecret(scalar(literal(item.KeyExpr))) {
					t.addCalls(e, item.ValueExpr, read{secret: true}, false)
				}
			}
		}
		switch call, ok := node.(*hclsyntax.FunctionCallExpr); {
		case !ok || len(call.Args) == 0:
		case call.Name == "sensitive":
			how.secret = true
		case call.Name == "fileset" && len(call.Args) == 2:
			t.read(how, product("/", [][]string{e.paths(call.Args[0]), e.paths(call.Args[1])}))
		case fileFunction.MatchString(call.Name):
			paths := e.paths(call.Args[0])
			t.read(how, paths)
			if nested && call.Name == "templatefile" {
				t.addTemplates(e, paths, how)
			}
		}
		return nil
	})
}

func (t *traffic) addTemplates(e evaluator, patterns []string, how read) {
	for _, pattern := range lists.Filter(patterns, func(p string) bool { return !e.module.vague(p) }) {
		for _, file := range e.module.matches(pattern) {
			text, _ := os.ReadFile(file) // Terraform reports one that it cannot read
			for _, template := range templatesIn(string(text)) {
				t.addCalls(e, template, how, false)
			}
		}
	}
}

func (t *traffic) read(how read, patterns []string) {
	for _, how.pattern = range patterns {
		t.reads = append(t.reads, how)
	}
}
