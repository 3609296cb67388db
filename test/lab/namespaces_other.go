//go:build !linux

package lab

import (
	"errors"
	"net"
	"syscall"
)

// Enter refuses before it comes to any of these. They let tests compile, and skip, on other systems.

func labNamespaces() *syscall.SysProcAttr            { return nil }
func hostNamespaces() *syscall.SysProcAttr           { return nil }
func mountProcAndRun() error                         { return errors.ErrUnsupported }
func keepTerminal() func()                           { return func() {} }
func listenBeside(int, string) (net.Listener, error) { return nil, errors.ErrUnsupported }

func mountMemory(string, int) (func() error, error) { return nil, errors.ErrUnsupported }
