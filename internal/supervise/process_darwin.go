package supervise

import "golang.org/x/sys/unix"

// surviveCaller has nothing to do: macOS cannot tie a process to its parent's life.
func surviveCaller() error { return nil }

// environments yields each of this user's processes with its arguments and variables, which end in NUL.
func environments(yield func(pid int, env []byte) bool) {
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid())
	for _, p := range procs {
		pid := int(p.Proc.P_pid)
		if env, _ := unix.SysctlRaw("kern.procargs2", pid); !yield(pid, env) {
			return
		}
	}
}

func groupMembers(group int) []Process {
	const zombie = 5
	var found []Process
	procs, _ := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group) // none if the group is gone
	for _, p := range procs {
		if p.Proc.P_stat != zombie {
			found = append(found, Process{PID: int(p.Proc.P_pid), Name: unix.ByteSliceToString(p.Proc.P_comm[:])})
		}
	}
	return found
}
