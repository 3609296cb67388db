// Package hook runs the commands that a spec names, on a node or on the worker.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/sundown/sundown/internal/node"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

const defaultTimeout = 5 * time.Minute

// Facts are what a hook is told. They reach it as variables, and never as shell text.
type Facts struct {
	Cluster  string `json:"cluster"`
	Node     string `json:"node,omitempty"`
	Address  string `json:"address,omitempty"`
	Resource string `json:"resource,omitempty"`
}

func (f Facts) environment() []string {
	return []string{
		"SUNDOWN_CLUSTER=" + f.Cluster, "SUNDOWN_NODE=" + f.Node,
		"SUNDOWN_NODE_ADDRESS=" + f.Address, "SUNDOWN_RESOURCE=" + f.Resource,
	}
}

// OnWorker runs the hook on this machine, with this process's environment.
func OnWorker(ctx context.Context, h spec.Hook, facts Facts) error {
	return run(ctx, h, facts, func(ctx context.Context, output io.Writer) (int, error) {
		cmd := exec.CommandContext(ctx, "sh", "-c", string(h.Run))
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.Dir, append(os.Environ(), facts.environment()...), output, output
		// Its own process group, so that a timeout ends what it started too.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		// Something that it left in the background may hold its output open.
		cmd.WaitDelay = time.Second
		if err := cmd.Run(); cmd.ProcessState == nil {
			return 0, spec.Problem{Code: spec.CodeHookFailed, Message: fmt.Sprintf("the hook %s did not start: %v", h.Name, err), Fix: fix(h, facts)}
		}
		return cmd.ProcessState.ExitCode(), nil
	})
}

// OnNode runs the hook on the pinned host, as the SSH user.
func OnNode(ctx context.Context, pool *ssh.Pool, access plan.Access, pin node.Pin, h spec.Hook, facts Facts) error {
	script := "exec env"
	for _, variable := range facts.environment() {
		script += " " + prose.ShellWord(variable)
	}
	script += " sh -c " + prose.ShellWord(string(h.Run)) + " </dev/null 2>&1\n"
	return run(ctx, h, facts, func(ctx context.Context, output io.Writer) (int, error) {
		return node.Run(ctx, pool, access, pin, script, output)
	})
}

func run(ctx context.Context, h spec.Hook, facts Facts, start func(context.Context, io.Writer) (status int, err error)) error {
	timeout := h.Timeout.Or(defaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var output tail
	status, err := start(limited, &output)

	var what string
	switch {
	case err == nil && status == 0:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		what = "was stopped after " + timeout.String()
	case err != nil:
		return err
	default:
		what = fmt.Sprintf("ended with status %d", status)
	}
	message := fmt.Sprintf("the hook %s %s", h.Name, what)
	if h.Resource != "" {
		message += ", for " + facts.Resource
	}
	if last := output.lastLines(); last != "" {
		message += "; its last output:\n" + last
	}
	return spec.Problem{Code: spec.CodeHookFailed, Message: message, Fix: fix(h, facts)}
}

func fix(h spec.Hook, facts Facts) string {
	skip := h.Name
	if h.Resource == "" {
		skip = strings.TrimSuffix(skip+":"+facts.Node, ":")
	}
	return "mend it and run the same command again, or go on without it: --skip " + skip
}
