// Package supervise stands between terraform-exec and Terraform. Left alone, that library has
// Terraform killed the moment its caller dies, with the state locked and unsaved; it never ends a
// provisioner; and its environment is either all inherited or without the user's variables.
//
// So terraform-exec is given this very program to run. Started with an Order in its environment,
// any program that imports this package becomes the supervisor before its main begins.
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
	"strings"
	"syscall"
	"time"
)

const (
	orderVar   = "SUNDOWN_SUPERVISE"
	passPrefix = "SUNDOWN_SUPERVISE_PASS_"
)

// Order says what a supervisor runs.
type Order struct {
	Binary string
	Dir    string
	Group  Group
	// Grace is how long Terraform may take to stop after its one interrupt.
	Grace time.Duration
	// Caller is the process whose death is a reason to interrupt.
	Caller int
}

// Env returns the environment that makes this program carry out the order, with env as Terraform's.
func (o Order) Env(env map[string]string) (map[string]string, error) {
	order, err := json.Marshal(o)
	wrapped := map[string]string{orderVar: string(order)}
	for name, value := range env {
		if strings.HasPrefix(name, "TF_VAR_") || name == "TF_WORKSPACE" {
			name = passPrefix + name
		}
		wrapped[name] = value
	}
	return wrapped, err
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

func (o Order) command() *exec.Cmd {
	cmd := exec.Command(o.Binary, os.Args[1:]...)
	cmd.Dir = o.Dir
	for _, entry := range cmd.Environ() {
		if !strings.HasPrefix(entry, orderVar+"=") {
			cmd.Env = append(cmd.Env, strings.TrimPrefix(entry, passPrefix))
		}
	}
	cmd.Stdout, cmd.Stderr = lossy{os.Stdout}, lossy{os.Stderr}
	cmd.WaitDelay = 10 * time.Second // for a background process that holds on to the output
	return cmd
}

// wait reports whether the command ran to its own end. If not, it may have left processes behind.
func (o Order) wait(interrupted context.Context, cmd *exec.Cmd) bool {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for interrupted.Err() == nil && os.Getppid() == o.Caller {
		select {
		case <-ended:
			return cmd.ProcessState.Exited()
		case <-interrupted.Done():
		case <-time.After(50 * time.Millisecond):
		}
	}
	_ = cmd.Process.Signal(os.Interrupt) // fails only if it has just ended
	select {
	case <-ended:
	case <-time.After(o.Grace):
	}
	return false
}

// lossy goes on accepting output when nobody reads it, since a broken pipe would kill Terraform.
type lossy struct{ to io.Writer }

func (l lossy) Write(p []byte) (int, error) {
	_, _ = l.to.Write(p)
	return len(p), nil
}
