package supervise

import (
	"bytes"

	"golang.org/x/sys/unix"
)

// Mark is an entry NAME=VALUE in the environment, by which all that a command starts can be found:
// also what has left its process group, and also when its supervisor is dead.
type Mark string

// Kill ends each process that bears the mark, with its process group, and reports whether there was any.
// It spares the caller and its group.
func (m Mark) Kill() (found bool) {
	for pid, env := range environments {
		if pid == unix.Getpid() || !bytes.Contains(env, []byte(m+"\x00")) {
			continue
		}
		found = true
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && group != unix.Getpgrp() {
			pid = -group
		}
		_ = unix.Kill(pid, unix.SIGKILL) // one that stays is found again
	}
	return found
}
