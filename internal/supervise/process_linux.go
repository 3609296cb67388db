package supervise

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// surviveCaller cancels the SIGKILL that terraform-exec asks the kernel to send when its caller dies.
// That is a setting of the main thread, on which Go runs every init.
func surviveCaller() error {
	_ = os.WriteFile("/proc/self/comm", []byte(processName), 0) // it works under its old name too
	return unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0)
}

// environments yields each process with its variables, which end in NUL. Another user's, or a zombie's, are empty.
func environments(yield func(pid int, env []byte) bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if env, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ")); !yield(pid, env) {
				return
			}
		}
	}
}

// groupMembers leaves out zombies, which nobody may ever collect in a container.
func groupMembers(group int) []Process {
	var found []Process
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well formed
	for _, file := range files {
		raw, _ := os.ReadFile(file) // empty if the process has just ended
		stat := string(raw)
		from, to := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
		if from < 0 || to < from {
			continue
		}
		var pid, parent, pgid int
		var state string
		_, err := fmt.Sscan(stat[:from]+stat[to+1:], &pid, &state, &parent, &pgid)
		if err == nil && pgid == group && state != "Z" {
			found = append(found, Process{PID: pid, Name: stat[from+1 : to]})
		}
	}
	return found
}
