package lab

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// A process is a program that runs until it is killed, with its output in a file.
type process struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

func startProcess(cmd *exec.Cmd, log string) (*process, error) {
	file, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // the child has its own copy
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, log: log, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // await reports an early end, with the log
		close(p.ended)
	}()
	return p, nil
}

func (p *process) pid() int { return p.cmd.Process.Pid }

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

// await polls for something that the process is to bring about.
func (p *process) await(what string, check func() error) error {
	err := await(what, func() error {
		if !p.running() {
			return fmt.Errorf("%w: %s", errHopeless, p.cmd.ProcessState)
		}
		return check()
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, tail(p.log))
	}
	return nil
}

func tail(log string) string {
	const size = 3000
	text, err := os.ReadFile(log)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-size):])
}

// ownSession keeps the terminal's Ctrl-C from a program, which the lab ends in its turn.
func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
