// Package supervise runs a command under a supervisor, which stops it cleanly when Sundown is cancelled
// or killed. The supervisor is this same program, started with a Task in its environment.
//
// Terraform needs one because terraform-exec has it killed the moment its caller dies, with the state
// locked and unsaved; never ends a provisioner; and passes on either the whole environment or none of
// the user's variables. A hook on the worker needs one so that it ends with its caller.
package supervise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	taskVar    = "SUNDOWN_SUPERVISE"
	passPrefix = "SUNDOWN_SUPERVISE_PASS_"
	// processName is the supervisor's name among processes, so that it survives a kill of Sundown by name.
	processName = "supervisor"
)

// Task says what a supervisor runs.
type Task struct {
	Binary string
	Dir    string
	Group  Group
	// Marker takes the place of Group and Grace for a command that has nothing to save, and is killed at once.
	Marker Marker
	// Grace is how long Terraform may take to stop after its one interrupt.
	Grace time.Duration
	// Caller is the process whose death stops the command. Env and Command set it.
	Caller int
}

// Env returns the environment that makes this program run the task, with env as the command's.
// The hidden variables travel under other names, since terraform-exec would refuse or replace them.
func (t Task) Env(env map[string]string, hidden ...string) (map[string]string, error) {
	task, err := t.encode()
	wrapped := map[string]string{taskVar: task}
	for name, value := range env {
		if slices.Contains(hidden, name) {
			name = passPrefix + name
		}
		wrapped[name] = value
	}
	return wrapped, err
}

// Command returns the supervisor of a task that has a Marker. When ctx ends, every process with the marker is killed.
func (t Task) Command(ctx context.Context, env []string, args ...string) (*exec.Cmd, error) {
	self, selfErr := os.Executable()
	task, err := t.encode()
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = processName
	cmd.Env = slices.Concat(env, []string{string(t.Marker), taskVar + "=" + task})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		t.Marker.Kill()
		return nil
	}
	return cmd, errors.Join(selfErr, err)
}

// A supervisor does its work here, before most of the program's packages are initialised. They would take as long as
// a short command of Terraform's.
func init() {
	if task, ok := os.LookupEnv(taskVar); ok {
		exit(supervise(task))
	}
}

// mainCalled shows that this program can act as an Interceptor. Without Main it would only run itself again.
var mainCalled bool

// Main must be the first call in the main, or the TestMain, of a program that runs Terragrunt.
// In a process that was started as an Interceptor, it does that work and exits. In any other, it returns.
func Main() {
	if mainCalled = true; startedAsInterceptor() {
		exit(intercept())
	}
}

func exit(code int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func (t Task) encode() (string, error) {
	t.Caller = os.Getpid()
	text, err := json.Marshal(t)
	return string(text), err
}

func supervise(task string) (int, error) {
	// A SIGTERM is meant for the caller, which passes it on as one interrupt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP, syscall.SIGTERM)
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var t Task
	if err := errors.Join(json.Unmarshal([]byte(task), &t), surviveCaller()); err != nil {
		return 0, err
	}
	if t.Marker != "" {
		return t.runWithMarker(interrupted)
	}
	if err := t.Group.lead(); err != nil {
		return 0, err
	}
	cmd := t.command()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	if !t.wait(interrupted, cmd) {
		return 0, syscall.Kill(0, syscall.SIGKILL) // the whole group, this process too
	}
	return cmd.ProcessState.ExitCode(), os.Remove(string(t.Group))
}

func (t Task) runWithMarker(interrupted context.Context) (int, error) {
	cmd := t.command()
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	// The caller's death may itself have ended the command, by a broken pipe.
	if ended := waitInBackground(cmd); t.watch(interrupted, ended) && os.Getppid() == t.Caller {
		return cmd.ProcessState.ExitCode(), nil
	}
	for t.Marker.Kill() {
		time.Sleep(pollInterval)
	}
	return 0, syscall.Kill(0, syscall.SIGKILL)
}

func (t Task) command() *exec.Cmd {
	cmd := exec.Command(t.Binary, os.Args[1:]...)
	cmd.Dir = t.Dir
	var plain, hidden []string
	for _, entry := range cmd.Environ() {
		if passed, ok := strings.CutPrefix(entry, passPrefix); ok {
			hidden = append(hidden, passed)
		} else if !strings.HasPrefix(entry, taskVar+"=") {
			plain = append(plain, entry)
		}
	}
	cmd.Env = slices.Concat(plain, hidden) // the last value wins
	cmd.Stdout, cmd.Stderr = ignoreErrors{os.Stdout}, ignoreErrors{os.Stderr}
	cmd.WaitDelay = 10 * time.Second // for a background process that holds on to the output
	return cmd
}

// wait reports whether the command ended by itself. If it must stop, it gets one SIGINT and the grace period.
func (t Task) wait(interrupted context.Context, cmd *exec.Cmd) bool {
	ended := waitInBackground(cmd)
	if t.watch(interrupted, ended) {
		return cmd.ProcessState.Exited()
	}
	_ = cmd.Process.Signal(os.Interrupt) // fails only if it has just ended
	select {
	case <-ended:
	case <-time.After(t.Grace):
	}
	return false
}

func waitInBackground(cmd *exec.Cmd) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	return ended
}

const pollInterval = 50 * time.Millisecond

// watch reports whether the command ended before an interrupt, and before the caller's death.
func (t Task) watch(interrupted context.Context, ended <-chan error) bool {
	for interrupted.Err() == nil && os.Getppid() == t.Caller {
		select {
		case <-ended:
			return true
		case <-interrupted.Done():
		case <-time.After(pollInterval):
		}
	}
	return false
}

// ignoreErrors goes on accepting output when nobody reads it, since a broken pipe would kill Terraform.
type ignoreErrors struct{ to io.Writer }

func (w ignoreErrors) Write(p []byte) (int, error) {
	_, _ = w.to.Write(p)
	return len(p), nil
}
