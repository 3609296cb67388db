package source

import (
	"bytes"
	"os"
	"regexp"
	"strings"

	"github.com/a8m/envsubst/parse"

	"github.com/sundown/sundown/internal/files"
)

// maxReferences limits the $ signs in a file. The library's time grows with the square of their number on a line.
const maxReferences = 10_000

var (
	notSet = regexp.MustCompile(`variable \$\{(\w+)\} not set`)
	// unsetMark stands for a variable that is not set. k0sctl puts nothing there, which could turn one host's address into another's.
	unsetMark = regexp.MustCompile(`sundown-unset-(\w+)-`)
)

// substitute expands the environment's variables as k0sctl does. It goes by line, so that a fault in a line that Sundown
// does not need, such as a password's, is no obstacle.
func substitute(f file) ([]byte, error) {
	if bytes.Count(f.text, []byte("$")) > maxReferences {
		return nil, problem("check that this is the right file", "%s has more than %d references to variables", f.path, maxReferences)
	}
	var text []byte
	for line := range strings.Lines(string(f.text)) {
		if strings.Contains(line, "$") {
			line = substituteLine(line)
		}
		if text = append(text, line...); len(text) > int(files.MaxSource) {
			return nil, tooLarge(f.path, files.MaxSource)
		}
	}
	return text, nil
}

func substituteLine(line string) string {
	parser := parse.Parser{Env: os.Environ(), Restrict: parse.NoUnset, Mode: parse.AllErrors}
	expanded, err := parser.Parse(line)
	if err == nil {
		return expanded
	}
	for _, unset := range notSet.FindAllStringSubmatch(err.Error(), -1) {
		parser.Env = append(parser.Env, unset[1]+"=sundown-unset-"+unset[1]+"-")
	}
	if expanded, err = parser.Parse(line); err != nil {
		return line // refused as a template, if its value is needed
	}
	return expanded
}
