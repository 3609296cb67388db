package remote

import (
	"bytes"
	"context"
	_ "embed" // for prelude.sh
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

//go:embed prelude.sh
var prelude string

// The markers set a script's records apart from whatever a login prints.
const (
	beginMarker = "sundown-begin"
	endMarker   = "sundown-end"
)

// A Call is a shell function or a command, and its arguments.
type Call []string

// String quotes each word for the shell.
func (c Call) String() string { return strings.Join(lists.Map(c, prose.ShellWord), " ") }

// Script defines the functions and then makes the calls, which answer with the prelude's `say`.
// It is one compound command, so that a shell runs none of it unless all of it has arrived.
func Script(functions string, calls ...Call) string {
	return fmt.Sprintf("{\n%s%s\nfinish() { wait; say %s ''; exit 0; }\nsay %s ''\n%s\nfinish\n} </dev/null\n",
		withoutComments(prelude), withoutComments(functions), endMarker, beginMarker, strings.Join(lists.Map(calls, Call.String), "\n"))
}

// withoutComments makes the functions a quarter shorter. They cross the network for every scan, and bash reads them byte by byte.
func withoutComments(functions string) string {
	var code strings.Builder
	code.Grow(len(functions))
	for line := range strings.Lines(functions) {
		if text := strings.TrimLeft(line, "\t"); !strings.HasPrefix(text, "# ") {
			code.WriteString(text)
		}
	}
	return code.String()
}

// Records are a script's answer: values by key and name. They are nil if the account has no shell.
type Records map[string]map[string]string

// Has reports whether there is such a record.
func (r Records) Has(key, name string) bool {
	_, ok := r[key][name]
	return ok
}

// Names returns the names under a key, sorted.
func (r Records) Names(key string) []string { return slices.Sorted(maps.Keys(r[key])) }

// Run runs a Script, and returns its records.
func Run(ctx context.Context, conn Conn, script string) (Records, error) {
	return run(ctx, conn, script, func([]byte) {})
}

func run(ctx context.Context, conn Conn, script string, heard func([]byte)) (Records, error) {
	output, err := conn.Output(ctx, script, heard)
	if err != nil {
		return nil, err
	}
	return parse(output)
}

var errStalled = errors.New("the script has stalled")

// Query is Run for a script that only reads. On a busy host it may take as long as records keep coming.
func Query(ctx context.Context, conn Conn, script string) (Records, error) {
	limit := WorkTimeout(conn)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(limit, func() { cancel(errStalled) })
	defer stall.Stop()
	records, err := run(ctx, conn, script, func(output []byte) {
		if bytes.IndexByte(output, 0) >= 0 { // a start-up file's chatter is no progress
			stall.Reset(limit)
		}
	})
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		return nil, spec.Problem{
			Code:    spec.CodeSSHTimeout,
			Message: fmt.Sprintf("the shell of user %s made no progress for %s", conn.Info().User, limit),
			Fix:     "look for a start-up file or a mount that hangs, or raise ssh.timeout",
		}
	} else if err != nil {
		return nil, fmt.Errorf("run a command on the host: %w", err)
	}
	return records, nil
}

// parse fails unless every script that began has ended, since half an answer could hide a cluster.
// One script can run another through sudo, which may print text of its own before a marker.
func parse(output string) (Records, error) {
	_, output, ran := strings.Cut(output, beginMarker+"\x00\x00\x00")
	if !ran {
		return nil, nil
	}
	records, running := Records{}, 1
	for fields := strings.Split(output, "\x00"); len(fields) > 3; fields = fields[3:] {
		switch key, name, value := fields[0], fields[1], fields[2]; {
		case strings.HasSuffix(key, beginMarker):
			running++
		case strings.HasSuffix(key, endMarker):
			if running--; running == 0 {
				return records, nil
			}
		case records[key] == nil:
			records[key] = map[string]string{name: value}
		default:
			records[key][name] = value
		}
	}
	return nil, errors.New("a command on the host ended before it had finished")
}

// WordAfter returns the word that follows key, if any does.
func WordAfter(words []string, key string) string {
	if i := slices.Index(words, key); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// LinesByFile sorts the output of `grep -H`.
func LinesByFile(output string) map[string][]string {
	lines := map[string][]string{}
	for line := range strings.SplitSeq(output, "\n") {
		file, text, _ := strings.Cut(line, ":")
		lines[file] = append(lines[file], text)
	}
	return lines
}
