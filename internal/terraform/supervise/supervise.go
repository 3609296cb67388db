// Package supervise stands between terraform-exec and Terraform. Left alone, that library has
// Terraform killed the moment its caller dies, with the state locked and unsaved; it never ends a
// provisioner; and its environment is either all inherited or without the user's variables.
//
// So terraform-exec is given this very program to run. Started with an Order in its environment,
// any program that imports this package becomes the supervisor before its main begins.
// A hook on the worker runs under it too, so that it ends with its caller.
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
	orderVar   = "SUNDOWN_SUPERVISE"
	passPrefix = "SUNDOWN_SUPERVISE_PASS_"
	// title is the supervisor's name among processes, so that it survives a kill of Sundown by name.
	title = "supervisor"
)

// Order says what a supervisor runs.
type Order struct {
	Binary string
	Dir    string
	Group  Group
	// Mark takes the place of Group and Grace for a command that has nothing to save, and is killed at once.
	Mark Mark
	// Grace is how long Terraform may take to stop after its one interrupt.
	Grace time.Duration
	// Caller is the process whose death is a reason to interrupt.
	Caller int
}

// Env returns the environment that makes this program carry out the order, with env as the command's.
// The hidden variables travel under other names, since terraform-exec would refuse or replace them.
func (o Order) Env(env map[string]string, hidden ...string) (map[string]string, error) {
	order, err := json.Marshal(o)
	wrapped := map[string]string{orderVar: string(order)}
	for name, value := range env {
		if slices.Contains(hidden, name) {
			name = passPrefix + name
		}
		wrapped[name] = value
	}
	return wrapped, err
}

// Command returns the supervisor of an order that has a Mark. When ctx ends, all that bears the mark is killed.
func (o Order) Command(ctx context.Context, env []string, args ...string) (*exec.Cmd, error) {
	self, selfErr := os.Executable()
	order, err := json.Marshal(o)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0] = title
	cmd.Env = slices.Concat(env, []string{string(o.Mark), orderVar + "=" + string(order)})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error {
		o.Mark.Kill()
		return nil
	}
	return cmd, errors.Join(selfErr, err)
}

func init() {
	order, ok := os.LookupEnv(orderVar)
	if !ok {
		return
	}
	code, err := supervise(order)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func supervise(order string) (int, error) {
	// Whoever sends SIGTERM means the caller, which passes it on as one interrupt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP, syscall.SIGTERM)
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var o Order
	if err := errors.Join(json.Unmarshal([]byte(order), &o), outliveCaller()); err != nil {
		return 0, err
	}
	if o.Mark != "" {
		return o.runMarked(interrupted)
	}
	if err := o.Group.lead(); err != nil {
		return 0, err
	}
	cmd := o.command()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	if !o.wait(interrupted, cmd) {
		return 0, syscall.Kill(0, syscall.SIGKILL) // the whole group, this process too
	}
	return cmd.ProcessState.ExitCode(), os.Remove(string(o.Group))
}

func (o Order) runMarked(interrupted context.Context) (int, error) {
	cmd := o.command()
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	// The caller's death may itself have ended the command, by a broken pipe.
	if ended := await(cmd); o.watch(interrupted, ended) && os.Getppid() == o.Caller {
		return cmd.ProcessState.ExitCode(), nil
	}
	for o.Mark.Kill() {
		time.Sleep(pause)
	}
	return 0, syscall.Kill(0, syscall.SIGKILL)
}

func (o Order) command() *exec.Cmd {
	cmd := exec.Command(o.Binary, os.Args[1:]...)
	cmd.Dir = o.Dir
	var plain, hidden []string
	for _, entry := range cmd.Environ() {
		if passed, ok := strings.CutPrefix(entry, passPrefix); ok {
			hidden = append(hidden, passed)
		} else if !strings.HasPrefix(entry, orderVar+"=") {
			plain = append(plain, entry)
		}
	}
	cmd.Env = slices.Concat(plain, hidden) // the last value wins
	cmd.Stdout, cmd.Stderr = lossy{os.Stdout}, lossy{os.Stderr}
	cmd.WaitDelay = 10 * time.Second // for a background process that holds on to the output
	return cmd
}

// wait reports whether the command ran to its own end. If not, it may have left processes behind.
func (o Order) wait(interrupted context.Context, cmd *exec.Cmd) bool {
	ended := await(cmd)
	if o.watch(interrupted, ended) {
		return cmd.ProcessState.Exited()
	}
	_ = cmd.Process.Signal(os.Interrupt) // fails only if it has just ended
	select {
	case <-ended:
	case <-time.After(o.Grace):
	}
	return false
}

func await(cmd *exec.Cmd) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	return ended
}

const pause = 50 * time.Millisecond

// watch reports whether the command ended before an interrupt, and before the caller's death.
func (o Order) watch(interrupted context.Context, ended <-chan error) bool {
	for interrupted.Err() == nil && os.Getppid() == o.Caller {
		select {
		case <-ended:
			return true
		case <-interrupted.Done():
		case <-time.After(pause):
		}
	}
	return false
}

// lossy goes on accepting output when nobody reads it, since a broken pipe would kill Terraform.
type lossy struct{ to io.Writer }

func (l lossy) Write(p []byte) (int, error) {
	_, _ = l.to.Write(p)
	return len(p), nil
}
