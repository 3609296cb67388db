package lab

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Asking for the mount namespace in Unshareflags makes Go mark every mount private, so none reaches the machine.

func labNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:   unix.CLONE_NEWNET | unix.CLONE_NEWPID,
		Unshareflags: unix.CLONE_NEWNS,
		Pdeathsig:    syscall.SIGKILL,
	}
}

func hostNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:   unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		Unshareflags: unix.CLONE_NEWNS,
		Setsid:       true,
	}
}

func mountProcAndRun() error {
	return errors.Join(
		os.NewSyscallError("mount /proc", unix.Mount("proc", "/proc", "proc", 0, "")),
		os.NewSyscallError("mount /run", unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755")),
	)
}

// keepTerminal returns a function that takes the terminal back from the lab, to which tini gives it.
func keepTerminal() func() {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	if err != nil {
		return func() {}
	}
	return func() {
		signal.Ignore(syscall.SIGTTOU)
		_ = unix.IoctlSetPointerInt(unix.Stdin, unix.TIOCSPGRP, group) // the terminal may be gone
	}
}

// listenBeside listens in the network namespace of another process.
func listenBeside(pid int, address string) (net.Listener, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := joinNetwork(pid); err != nil {
		return nil, err
	}
	defer func() {
		if err := joinNetwork(1); err != nil {
			panic(err) // other goroutines would run on the wrong network
		}
	}()
	return net.Listen("tcp4", address)
}

func joinNetwork(pid int) error {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return err
	}
	defer func() { _ = namespace.Close() }()
	return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
}

// mountMemory puts a file system of that many bytes on dir, in the lab's own mount namespace.
func mountMemory(dir string, size int) (unmount func() error, err error) {
	err = unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("mode=700,size=", size))
	return func() error { return unix.Unmount(dir, unix.MNT_DETACH) }, os.NewSyscallError("mount "+dir, err)
}
