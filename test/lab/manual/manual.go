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
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// A Page is one Markdown file.
type Page struct {
	Path    string
	Anchors []string
	Links   []string // of images too
	Spans   []string // code within a line
	Blocks  []Block
	// Removals are the rows of the changelog's tables of removed names. Those names are not among Spans.
	Removals []Removal
}

// A Removal is a row of a table with the columns "Removed name" and "Upgrade step".
type Removal struct {
	Release string   // the second-level heading above it
	Names   []string // the code in the first cell
	Step    string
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
	page, heading, release := Page{Path: path}, "", ""
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			heading = string(node.Lines().Value(source))
			page.Anchors = append(page.Anchors, Anchor(heading))
			if node.Level == 2 {
				release = heading
			}
		case *tables.TableCell:
			if holdsRemovedNames(node, source) {
				page.Removals = append(page.Removals, removal(release, node, source))
				return ast.WalkSkipChildren, nil
			}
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

func holdsRemovedNames(cell ast.Node, source []byte) bool {
	row := cell.Parent()
	header := row.Parent().FirstChild()
	return row != header && cell == row.FirstChild() &&
		cellText(header.FirstChild(), source) == "Removed name" && cellText(header.LastChild(), source) == "Upgrade step"
}

func removal(release string, names ast.Node, source []byte) Removal {
	r := Removal{Release: release, Step: cellText(names.Parent().LastChild(), source)}
	for part := names.FirstChild(); part != nil; part = part.NextSibling() {
		if span, ok := part.(*ast.CodeSpan); ok {
			r.Names = append(r.Names, spanText(span, source))
		}
	}
	return r
}

func cellText(cell ast.Node, source []byte) string { return string(cell.Lines().Value(source)) }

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
