package ssh

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/shlex"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/tail"
	"github.com/sundown/sundown/spec"
)

// plainWord is neither an option nor special to a shell, inside quotes or outside.
var plainWord = regexp.MustCompile(`^[\pL\pN_:/][\pL\pN_.:/@%+-]*$`)

// checkPlain guards a name that goes into a command. A node's address may come from Kubernetes, where the node itself sets it.
func checkPlain(name string) error {
	if plainWord.MatchString(name) {
		return nil
	}
	return fault.New(spec.CodeSSHConfig, "use letters, digits and . _ - @ only, with no - at the start",
		"the address or user %q cannot be passed to a command safely", name)
}

// outputOf runs a command without a terminal. Its error has the command's error output, without
// the secrets that are written in the commands given as origin.
func outputOf(ctx context.Context, dir string, argv, origin []string) (string, error) {
	stdout, stderr := &tail.Buffer{Limit: maxFileSize}, &tail.Buffer{Limit: maxErrorOutput}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, secret.Environ(), stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// Something that it left in the background may hold its output open.
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		err = errors.New("it did not end in time")
	case len(stdout.String()) == maxFileSize:
		err = fmt.Errorf("it printed more than %d MiB", maxFileSize>>20)
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	}
	return "", fmt.Errorf("%w%s", err, quoteOutput(stderr.String(), origin...))
}

// maxErrorOutput is far more than is shown, so that a secret near the end is whole when it is looked for.
const maxErrorOutput = 16 << 10

// quoteOutput ends a message with the last of a command's error output. It is short, since it goes into history and the report.
func quoteOutput(output string, commands ...string) string {
	const mostBytes = 600
	secrets := secret.Set{}
	secrets.AddEnvironment()
	for _, command := range commands {
		addSecretsIn(secrets, command)
	}
	text := prose.OneLine(secrets.Redact(prose.OneLine(output)))
	if text == "" {
		return ""
	}
	return "; it printed: " + prose.End(text, mostBytes)
}

// addSecretsIn learns the secrets that are written in a command line, which a shell or a usage message may repeat.
func addSecretsIn(secrets secret.Set, command string) {
	words, err := shlex.Split(command)
	if err != nil {
		words = strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(command))
	}
	for i, word := range words {
		if strings.ContainsAny(word, " \t") && word != command {
			addSecretsIn(secrets, word) // as in sh -c '...'
		}
		name, value, joined := strings.Cut(word, "=")
		if !joined && strings.HasPrefix(word, "-") && i+1 < len(words) {
			value = words[i+1]
		}
		if strings.HasPrefix(word, "-p") && slices.ContainsFunc(words[max(i-2, 0):i], func(w string) bool { return filepath.Base(w) == "sshpass" }) {
			if name = "password"; word != "-p" {
				value = word[len("-p"):]
			}
		}
		secrets.AddNamed([]string{strings.ReplaceAll(name, "-", "_")}, value)
	}
}
