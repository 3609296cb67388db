package spec

import (
	"fmt"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// Error is one mistake in a spec. It never quotes a value, which could be a
// secret pasted in the wrong place.
type Error struct {
	// File and Line say where the mistake is, as far as that is known.
	File string
	Line int
	// Key is the path to the key concerned, such as nodes[2].ssh.port.
	Key string
	// Message is the cause, and names the key.
	Message string
	// Fix is what to do about it.
	Fix string
}

func (e Error) Error() string {
	text := e.Message
	if e.Fix != "" {
		text += "\n  fix: " + e.Fix
	}
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	case e.File != "":
		return e.File + ": " + text
	}
	return text
}

// Errors are all the mistakes in one spec, in the order of their lines.
type Errors []Error

const maxPrinted = 50

func (e Errors) Error() string {
	lines := lists.Map(e[:min(len(e), maxPrinted)], Error.Error)
	if len(e) > maxPrinted {
		lines = append(lines, fmt.Sprintf("and %d more mistakes", len(e)-maxPrinted))
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets errors.As find the first Error.
func (e Errors) Unwrap() []error {
	return lists.Map(e, func(mistake Error) error { return mistake })
}

func (e Errors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}
