// Package manual reads the manual's pages, so that tests can hold them to the product.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// A Page is one Markdown file.
type Page struct {
	Path    string
	Anchors []string
	Links   []string // of images too
	Spans   []string // code within a line
	Blocks  []Block
}

// A Block is fenced code.
type Block struct{ Heading, Language, Text string }

// Pages reads the whole manual of the repository at root.
func Pages(t testing.TB, root string) []Page {
	t.Helper()
	var pages []Page
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			pages = append(pages, Read(t, path))
		}
	}
	return pages
}

// Read reads one page.
func Read(t testing.TB, path string) Page {
	t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	page, heading := Page{Path: path}, ""
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			heading = string(node.Lines().Value(source))
			page.Anchors = append(page.Anchors, Anchor(heading))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.CodeSpan:
			page.Spans = append(page.Spans, spanText(node, source))
		case *ast.FencedCodeBlock:
			page.Blocks = append(page.Blocks, Block{heading, string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	}))
	return page
}

func spanText(span *ast.CodeSpan, source []byte) string {
	var all []byte
	for part := span.FirstChild(); part != nil; part = part.NextSibling() {
		all = append(all, part.(*ast.Text).Value(source)...)
	}
	return strings.ReplaceAll(string(all), "\n", " ")
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// Anchor returns the name by which GitHub links to a heading.
func Anchor(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
