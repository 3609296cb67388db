package supervise

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sundown/sundown/internal/files"
)

// Group is the file in which a supervisor records its process group, until Terraform ends normally.
type Group string

// Process is a live member of a group.
type Process struct {
	PID  int
	Name string
}

// IsProvider reports whether p is a provider plugin. The kernel cuts names short.
func (p Process) IsProvider() bool { return strings.HasPrefix(p.Name, "terraform-provi") }

// lead puts this process at the head of a new group, and records it.
func (g Group) lead() error {
	if err := unix.Setpgid(0, 0); err != nil {
		return err
	}
	session, err := unix.Getsid(0)
	if err != nil {
		return err
	}
	return os.WriteFile(string(g), fmt.Appendln(nil, os.Getpid(), session), 0o600)
}

// Processes lists what still runs in the group.
func (g Group) Processes() []Process {
	var group, session int
	record, _ := files.Read(string(g), files.MaxSmall) // with no record, nothing runs
	if _, err := fmt.Sscan(string(record), &group, &session); err != nil {
		return nil
	}
	// The session tells our group from a later one that was given the same number.
	return slices.DeleteFunc(groupMembers(group), func(p Process) bool {
		got, err := unix.Getsid(p.PID)
		return err != nil || got != session
	})
}

// Kill kills what still runs in the group.
func (g Group) Kill() {
	for _, p := range g.Processes() {
		_ = unix.Kill(p.PID, unix.SIGKILL) // one that survives is listed again
	}
}

// Marker is an entry NAME=VALUE in the environment, by which all that a command starts can be found:
// also what has left its process group, and also when its supervisor is dead.
type Marker string

// Kill ends each process that has the marker, with its process group, and reports whether there was any.
// It never kills the caller or its group.
func (m Marker) Kill() (found bool) {
	for pid, env := range environments {
		if pid == unix.Getpid() || !bytes.Contains(env, []byte(m+"\x00")) {
			continue
		}
		found = true
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && group != unix.Getpgrp() {
			pid = -group
		}
		_ = unix.Kill(pid, unix.SIGKILL) // one that survives is found again
	}
	return found
}
