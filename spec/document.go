package spec

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parseDocument returns the syntax tree of the one document in data.
func parseDocument(data []byte) (ast.Node, *Error) {
	if len(data) > maxSize {
		return nil, &Error{Message: "the spec is larger than its limit of 1 MiB", Fix: "check that this is the right file"}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, &Error{Message: "the spec is not text", Fix: "save it as UTF-8"}
	}
	// The lexer counts a CRLF after a comment as two lines.
	tokens := lexer.Tokenize(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if refusal := checkShape(tokens); refusal != nil {
		return nil, refusal
	}
	if refusal := checkPasted(tokens); refusal != nil {
		return nil, refusal
	}
	if line := secondDocument(tokens); line > 0 {
		return nil, &Error{Line: line, Message: "a second YAML document starts here", Fix: "keep one cluster in each file"}
	}
	// Duplicates are left to the decoder, which also finds those that differ in letter case.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxError(err)
	}
	i := slices.IndexFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body != nil && doc.Body.Type() != ast.DirectiveType
	})
	if i < 0 {
		return nil, &Error{Message: "the spec is empty", Fix: "give it a name and one of " + sections}
	}
	return file.Docs[i].Body, nil
}

// checkPasted names what comes along from a web page or a chat, which the parser would misread or blame on another line.
func checkPasted(tokens token.Tokens) *Error {
	for _, t := range tokens {
		plain := t.Type == token.StringType
		switch text := strings.TrimLeft(t.Origin, " \t\n"); {
		case plain && strings.ContainsRune(text, '\u00a0'):
			return &Error{Line: t.Position.Line, Message: "there is a no-break space here", Fix: "type an ordinary space in its place"}
		case plain && strings.HasPrefix(text, "// "):
			return &Error{Line: t.Position.Line, Message: "// starts no comment in a spec", Fix: "remove it, or start the comment with #"}
		case strings.HasPrefix(text, "`"):
			return &Error{Line: t.Position.Line, Message: "there is a backtick or a Markdown code fence here", Fix: "remove it"}
		}
	}
	return nil
}

// secondDocument returns the line of the first content after a document has
// ended. It looks at tokens because the parser drops what follows an empty document.
func secondDocument(tokens token.Tokens) int {
	var begun, ended bool
	var directive int
	for _, t := range tokens {
		switch {
		case t.Type == token.DirectiveType:
			directive = t.Position.Line
		case t.Type == token.CommentType, t.Position.Line == directive:
		case t.Type == token.DocumentHeaderType, t.Type == token.DocumentEndType:
			ended = begun
		case ended:
			return t.Position.Line
		default:
			begun = true
		}
	}
	return 0
}

// quotedSource matches where a message of the parser quotes the file. Single
// characters in quotes, as in "',' or ']' must be specified", are its own.
var quotedSource = regexp.MustCompile(`(?s)[: ]*".*"`)

func syntaxError(err error) *Error {
	mistake := &Error{
		Message: "not valid YAML or JSON",
		Fix:     "indent with spaces, close every quote and bracket, and quote a value that holds any of : # [ ] { }",
	}
	if cause, ok := errors.AsType[yaml.Error](err); ok {
		mistake.Message += ": " + quotedSource.ReplaceAllString(cause.GetMessage(), "")
		if t := cause.GetToken(); t != nil {
			mistake.Line = t.Position.Line
		}
	}
	return mistake
}
