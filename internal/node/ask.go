package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// answers are a script's lines, by their first word. They are nil if the account has no shell.
type answers map[string][]string

func (a answers) has(key string) bool { return len(a[key]) > 0 }

func (a answers) first(key string) string {
	if !a.has(key) {
		return ""
	}
	return a[key][0]
}

// The marks set a script's output apart from whatever a login prints.
const (
	beginMark = "sundown-begin"
	endMark   = "sundown-end"
)

const preamble = `exec 2>/dev/null; PATH=$PATH:/usr/sbin:/sbin:/usr/bin:/bin; `

func marked(script string) string {
	return preamble + "echo; echo " + beginMark + ";" + script + " echo " + endMark + ";"
}

func ask(ctx context.Context, conn *ssh.Conn, script string, args ...string) (answers, error) {
	output, err := consult(ctx, conn, "", marked(script), args...)
	if err != nil {
		return nil, err
	}
	return parseAnswers(output)
}

// consult runs a script that only looks.
func consult(ctx context.Context, conn *ssh.Conn, input, script string, args ...string) (string, error) {
	limit := patience(conn)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	output, err := conn.Feed(ctx, input, script, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", spec.Problem{
			Code:    spec.CodeSSHTimeout,
			Message: fmt.Sprintf("the shell of user %s did not finish within %s", conn.User(), limit),
			Fix:     "look for a start-up file or a mount that hangs, or raise ssh.timeout",
		}
	} else if err != nil {
		return "", fmt.Errorf("run a command on the host: %w", err)
	}
	return output, nil
}

func parseAnswers(output string) (answers, error) {
	lines := strings.Split(strings.ReplaceAll(output, "\r", ""), "\n")
	begin, end := slices.Index(lines, beginMark), slices.Index(lines, endMark)
	if begin < 0 {
		return nil, nil
	}
	if end < begin {
		return nil, errCutShort
	}
	said := answers{}
	for _, line := range lines[begin+1 : end] {
		key, value, _ := strings.Cut(line, " ")
		said[key] = append(said[key], value)
	}
	return said, nil
}
