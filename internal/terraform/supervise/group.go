package supervise

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Group is the file in which a supervisor records its process group, until Terraform ends in good order.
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

// Survivors lists what still runs in the group.
func (g Group) Survivors() []Process {
	var group, session int
	record, _ := os.ReadFile(string(g)) // with no record, nothing runs
	if _, err := fmt.Sscan(string(record), &group, &session); err != nil {
		return nil
	}
	// The session tells our group from a later one that was given the same number.
	return slices.DeleteFunc(members(group), func(p Process) bool {
		got, err := unix.Getsid(p.PID)
		return err != nil || got != session
	})
}

// Kill ends the group's survivors.
func (g Group) Kill() {
	for _, p := range g.Survivors() {
		_ = unix.Kill(p.PID, unix.SIGKILL) // one that stays is still among the survivors
	}
}
