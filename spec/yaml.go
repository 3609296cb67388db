package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
)

// The limits on a spec. Each is far above what 1,000 nodes need.
const (
	maxSize    = int(files.MaxSpec)
	maxDepth   = 16
	maxKeys    = 100
	maxKeySize = 256
	maxTokens  = 200_000
)

var (
	yamlVersion = regexp.MustCompile(`(?m)^%YAML 1\.2`)
	jsonString  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func specTooLarge() *Error {
	return tooLarge(0, "the spec is larger than its limit of "+files.MaxSpec.String())
}

// parseDocument returns the syntax tree of the one document in data.
func parseDocument(data []byte) (*yaml.Node, *Error) {
	if len(data) > maxSize {
		return nil, specTooLarge()
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(files.Text(data)))
	if strings.Contains(text, "\x00") {
		return nil, &Error{Message: "the spec is not text", Fix: "save it as UTF-8"}
	}
	// The parser reads YAML 1.2, but refuses a file that says so. It also lacks two of JSON's escapes: \/ and surrogate pairs.
	text = yamlVersion.ReplaceAllString(text, "%YAML 1.1")
	if json.Valid([]byte(text)) {
		text = jsonString.ReplaceAllStringFunc(text, func(quoted string) (value string) {
			_ = json.Unmarshal([]byte(quoted), &value) // it is valid
			return strconv.Quote(value)
		})
	}
	lines := strings.SplitAfter(text, "\n")
	switch documents, err := parseDocuments(text); {
	case err != nil:
		return nil, syntaxError(lines, err)
	case len(documents) == 0:
		return nil, &Error{Message: "the spec is empty", Fix: "give it a name and one of " + sections}
	case len(documents) > 1:
		return nil, &Error{Line: documents[1].Line, Message: "a second YAML document starts here", Fix: "keep one cluster in each file"}
	default:
		return documents[0], checkTree(documents[0], lines)
	}
}

// parseDocuments returns the documents that are not empty.
func parseDocuments(text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.Tag != "!!null" {
			documents = append(documents, root)
		}
	}
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError quotes nothing of the file, which may hold a secret by mistake.
func syntaxError(lines []string, err error) *Error {
	// The parser names no line, or the one where the enclosing block starts. The line at fault is the first that causes the same error.
	line := 1 + sort.Search(len(lines)-1, func(i int) bool {
		_, partial := parseDocuments(strings.Join(lines[:i+1], ""))
		return partial != nil && partial.Error() == err.Error()
	})
	// Pasted text can read as the start of a longer value, and then the parser fails a line or two later.
	for n := max(line-2, 1); n <= line; n++ {
		if pasted := checkPasted(n, lines[n-1]); pasted != nil {
			return pasted
		}
	}
	cause := parserPrefix.ReplaceAllString(err.Error(), "")
	switch {
	case strings.HasPrefix(cause, "unknown anchor"):
		return undefinedAnchor(line)
	case strings.HasPrefix(cause, "exceeded max depth"):
		return tooDeep(line)
	case strings.Index(lines[line-1], ":") > maxKeySize:
		return keyTooLong(line)
	}
	return &Error{Line: line, Message: "not valid YAML or JSON: " + cause,
		Fix: "indent with spaces, close every quote and bracket, and quote a value that holds any of : # [ ] { }"}
}

var slashComment = regexp.MustCompile(`^\s*(".*)?// `)

// checkPasted names what comes along with text that was copied from a web page or a chat.
func checkPasted(line int, text string) *Error {
	switch {
	case strings.ContainsRune(text, '\u00a0'):
		return &Error{Line: line, Message: "there is a no-break space here", Fix: "type an ordinary space in its place"}
	case slashComment.MatchString(text):
		return &Error{Line: line, Message: "// starts no comment in a spec", Fix: "remove it, or start the comment with #"}
	case strings.HasPrefix(text, "`"), strings.Contains(text, ": `"):
		return &Error{Line: line, Message: "there is a backtick or a Markdown code fence here", Fix: "remove it"}
	}
	return nil
}

// checkTree applies the limits without following an alias, so it takes time in proportion to the file.
func checkTree(root *yaml.Node, lines []string) *Error {
	var tokens, size int
	anchorSizes, characters := map[*yaml.Node]int{}, lists.Map(lines, func(line string) []rune { return []rune(line) })
	var check func(n *yaml.Node, depth int) *Error
	check = func(n *yaml.Node, depth int) *Error {
		// A value comes with one punctuation mark, and counts for some bytes even if it is empty.
		before, overhead := size, 4
		tokens, size = tokens+2, size+len(n.Value)+overhead+anchorSizes[n.Alias]
		switch {
		case n.Alias != nil && anchorSizes[n.Alias] == 0: // the alias is inside its own anchor
			return undefinedAnchor(n.Line)
		case tokens > maxTokens:
			return tooLarge(n.Line, fmt.Sprintf("the spec has more than %d keys, values and punctuation marks", maxTokens))
		case size > maxSize:
			return &Error{Message: "aliases expand the spec past its limit of " + files.MaxSpec.String(), Fix: "move what the nodes share to the top-level ssh section"}
		case depth > maxDepth:
			return tooDeep(n.Line)
		case n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys:
			return tooLarge(n.Content[2*maxKeys].Line, fmt.Sprintf("a section has more than %d keys", maxKeys))
		case n.Kind == yaml.ScalarNode && n.Tag != "!!null" && n.Style&yaml.TaggedStyle == 0 && startsWithTag(n, characters):
			n.Tag, n.Style = "!", yaml.TaggedStyle
		case n.Kind == yaml.ScalarNode && n.Style == 0 && checkPasted(n.Line, n.Value) != nil:
			return checkPasted(n.Line, n.Value)
		}
		for i, child := range n.Content {
			if n.Kind == yaml.MappingNode && i%2 == 0 && len(child.Value) > maxKeySize {
				return keyTooLong(child.Line)
			}
			if err := check(child, depth+1); err != nil {
				return err
			}
		}
		anchorSizes[n] = size - before
		return nil
	}
	return check(root, 0)
}

// startsWithTag finds the tag "!", which the parser drops. That would turn "run: ! grep x" into its opposite.
func startsWithTag(n *yaml.Node, lines [][]rune) bool {
	return n.Line <= len(lines) && n.Column <= len(lines[n.Line-1]) && lines[n.Line-1][n.Column-1] == '!'
}

func tooLarge(line int, message string) *Error {
	return &Error{Line: line, Message: message, Fix: "check that this is the right file"}
}

func tooDeep(line int) *Error {
	return tooLarge(line, fmt.Sprintf("the spec is nested more than %d levels deep", maxDepth))
}

func keyTooLong(line int) *Error {
	return tooLarge(line, fmt.Sprintf("a key is longer than %d characters", maxKeySize))
}

func undefinedAnchor(line int) *Error {
	return &Error{Line: line, Message: "an alias refers to an anchor that is not defined above it", Fix: "define the anchor first, or quote a value that starts with *"}
}
