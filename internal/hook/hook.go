// Package hook runs the commands that a spec names, on a node or on the worker.
package hook

import (
	"context"
	"crypto/sha256"
	_ "embed" // for node.sh
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/poll"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/supervise"
	"github.com/sundown/sundown/internal/tail"
	"github.com/sundown/sundown/spec"
)

const (
	defaultTimeout = 5 * time.Minute
	// maxOutput is far more than is shown, so that a secret near the end is whole when it is looked for.
	maxOutput = 64 << 10
)

func environment(f facts.HookContext) []string {
	return []string{
		"SUNDOWN_CLUSTER=" + f.Cluster, "SUNDOWN_NODE=" + f.Node,
		"SUNDOWN_NODE_ADDRESS=" + f.Address, "SUNDOWN_RESOURCE=" + f.Resource,
	}
}

// hookID is the same for each attempt at a hook, and for nothing else.
func hookID(h spec.Hook, target facts.HookContext) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", h.Name, h.Dir, target)))
}

// idVariable marks a hook's processes, even those that leave its process group.
const idVariable = "SUNDOWN_HOOK_ID"

// Redactor takes the secrets out of a hook's output.
type Redactor func(ctx context.Context, output string) string

// OnWorker runs the hook on this machine, with this process's environment. It dies with this
// process, and begins only when nothing is left of an earlier attempt.
func OnWorker(ctx context.Context, h spec.Hook, target facts.HookContext, redact Redactor) (output string, err error) {
	task := supervise.Task{Binary: "sh", Marker: supervise.Marker(idVariable + "=" + hookID(h, target))}
	return run(ctx, h, target, redact, func(ctx context.Context, output io.Writer) (int, error) {
		if err := poll.Forever(ctx, func() (bool, error) { return !task.Marker.Kill(), nil }); err != nil {
			return 0, err
		}
		cmd, err := task.Command(ctx, append(secret.Environ(), environment(target)...), "-c", string(h.Run))
		if err != nil {
			return 0, err
		}
		cmd.Dir, cmd.Stdout, cmd.Stderr = h.Dir, output, output
		// Something that it left in the background may hold its output open.
		cmd.WaitDelay = time.Second
		if err := cmd.Run(); cmd.ProcessState == nil {
			return 0, spec.Problem{Code: spec.CodeHookFailed, Message: fmt.Sprintf("the hook %s did not start: %v", h.Name, err), Fix: fix(h, target)}
		}
		return cmd.ProcessState.ExitCode(), nil
	})
}

//go:embed node.sh
var nodeScript string

// Shell feeds a script to sh on the node, and returns its exit status.
type Shell func(ctx context.Context, script string, output io.Writer) (status int, err error)

// OnNode runs the hook on the node, as the SSH user. It dies with the connection, and begins
// only when nothing is left of an earlier attempt.
func OnNode(ctx context.Context, shell Shell, h spec.Hook, target facts.HookContext, redact Redactor) (output string, err error) {
	arguments := slices.Concat(remote.Call{"set", "--", hookID(h, target)}, environment(target), remote.Call{"sh", "-c", string(h.Run)})
	// The braces make the shell read all of it first, which leaves its input to the script.
	script := fmt.Sprintf("{ %s\n%s}\n", arguments, nodeScript)
	return run(ctx, h, target, redact, func(ctx context.Context, output io.Writer) (int, error) { return shell(ctx, script, output) })
}

func run(ctx context.Context, h spec.Hook, target facts.HookContext, redact Redactor, start func(context.Context, io.Writer) (status int, err error)) (string, error) {
	timeout := h.Timeout.Or(defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	output := tail.Buffer{Limit: maxOutput}
	status, err := start(limited, &output)

	var what string
	switch {
	case err == nil && status == 0:
		return lastLines(redact(ctx, output.String())), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		what = "was stopped after " + timeout.String()
	case err != nil:
		return "", err
	default:
		what = fmt.Sprintf("ended with status %d", status)
	}
	message := fmt.Sprintf("the hook %s %s", h.Name, what)
	if h.Resource != "" {
		message += ", for " + target.Resource
	}
	if last := lastLines(redact(ctx, output.String())); last != "" {
		message += "; its last output:\n" + last
	}
	return "", spec.Problem{Code: spec.CodeHookFailed, Message: message, Fix: fix(h, target)}
}

func fix(h spec.Hook, target facts.HookContext) string {
	skip := h.Name
	if h.Resource == "" {
		skip = strings.TrimSuffix(skip+":"+target.Node, ":")
	}
	return "fix it and run the same command again, or go on without it: --skip " + skip
}

// lastLines is short, since it goes into history and the report.
func lastLines(output string) string {
	const mostLines, mostBytes = 10, 1000
	lines := strings.FieldsFunc(output, func(c rune) bool { return c == '\n' || c == '\r' })
	return prose.End(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"), mostBytes)
}
