package supervise

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// tetherScript reads a process group's id, and ends that group when its input closes. The kernel closes
// it also when this process is killed. Like ssh, it hangs up first, so that a tunnel can sign off.
const tetherScript = `read group || exit; read end; kill -s HUP -- "-$group" && sleep 1 && kill -s KILL -- "-$group"`

// Tether starts cmd without a terminal, and ends its process group when release is called or this process dies.
// The caller waits for cmd, and must call release, at the latest when cmd has ended.
//
// It is for commands that run by the hundred, where a supervisor each would be too heavy. Unlike a Marker,
// it spares a daemon that the command starts and others share, such as ssh's ControlPersist master.
func Tether(cmd *exec.Cmd) (release func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", tetherScript)
	watcher.Env, watcher.SysProcAttr = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setsid: true}
	line, err := watcher.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	go func() { _ = watcher.Wait() }()
	release = func() { _ = line.Close() }

	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	if _, err := fmt.Fprintln(line, cmd.Process.Pid); err != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		return nil, fmt.Errorf("its watcher has ended: %w", err)
	}
	return release, nil
}
