package scaffold

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Draft is a spec for a person to read.
type Draft struct {
	Text string
	// Missing are the keys that were left empty, for which the spec is refused until they are filled in.
	Missing []string
}

// writer writes a Draft. Its keys are dotted paths, of which the last part is written.
type writer struct {
	Draft
	// cwd is where the spec is expected to be saved.
	cwd string
}

func (w *writer) line(key, text, remark string) {
	if remark != "" {
		text += "  # " + printable(remark)
	}
	w.Text += strings.Repeat("  ", strings.Count(key, ".")) + text + "\n"
}

func lastPart(key string) string { return key[strings.LastIndex(key, ".")+1:] }

func (w *writer) section(key, remark string) { w.line(key, lastPart(key)+":", remark) }

func (w *writer) set(key, value, remark string) { w.line(key, lastPart(key)+": "+quote(value), remark) }

func (w *writer) todo(key, what string) {
	w.Missing = append(w.Missing, key)
	w.line(key, lastPart(key)+":", "TODO: "+what)
}

func (w *writer) items(key string, values []string) {
	for _, value := range values {
		w.line(key+".", "- "+quote(value), "")
	}
}

// comment writes a line of its own, indented as key would be.
func (w *writer) comment(key, format string, args ...any) {
	w.line(key, "# "+printable(fmt.Sprintf(format, args...)), "")
}

// path is relative if it leads into the spec's folder or one beside it.
func (w *writer) path(absolute string) string {
	relative, err := filepath.Rel(w.cwd, absolute)
	switch {
	case err != nil || strings.HasPrefix(relative, "../.."):
		return absolute
	case strings.HasPrefix(relative, "~"), strings.HasPrefix(relative, "$"):
		return "./" + relative
	}
	return relative
}

var (
	plainValue  = regexp.MustCompile(`^[\w./][\w./#@+-]*(://[\w./:-]+)?$`)
	unprintable = regexp.MustCompile(`[\pC\pZ]+`)
)

func quote(value string) string {
	var read any
	switch {
	case plainValue.MatchString(value) && yaml.Unmarshal([]byte(value), &read) == nil && read == value:
		return value
	case strconv.CanBackquote(value) && !strings.Contains(value, "'") && printable(value) == value:
		return "'" + value + "'"
	}
	return strconv.Quote(value)
}

// printable keeps a comment on its line, whatever a name in it holds.
func printable(text string) string { return unprintable.ReplaceAllString(text, " ") }
