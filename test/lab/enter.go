package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/sundown/sundown/test/lab/tools"
)

const (
	lockFile = "/run/sundown-lab.lock"
	// cgroupsEnv hands the lab's cgroups to the re-executed program, and tells it that it is that.
	cgroupsEnv = "SUNDOWN_LAB_CGROUPS"
)

var (
	// errOutside says why this process is not in a lab.
	errOutside = errors.New("not in a lab: call lab.Main from TestMain")
	// labCgroups holds the lab's folder in each cgroup hierarchy.
	labCgroups cgroups
)

// Main runs a package's tests inside the lab, and exits. Whatever TestMain does before it is done twice,
// the second time with no network.
func Main(m *testing.M) {
	_ = EnterToTest() // New gives the reason to each test that needs a lab; the others still run.
	os.Exit(m.Run())
}

// EnterToTest is Enter, and then lets a worker's hook run only inside a host.
func EnterToTest() error {
	if Enter() == nil {
		errOutside = guardHooks()
	}
	return errOutside
}

// Enter runs this program again in network, mount and PID namespaces of its own, and exits with its status.
// It returns nil in that second process, and an error if no lab can run here. However the program
// ends, the kernel ends all that it started and frees its mounts and links.
func Enter() error {
	if list := os.Getenv(cgroupsEnv); list != "" && os.Getppid() == 1 {
		labCgroups = filepath.SplitList(list)
		errOutside = furnish()
		return errOutside
	}
	status, err := supervise()
	if err == nil {
		os.Exit(status)
	}
	errOutside = err
	return err
}

// supervise holds the machine's one lab for as long as the program runs in it.
func supervise() (int, error) {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return 0, errors.New("the lab needs root on Linux, to make namespaces: run this again with sudo, or in a VM")
	}
	system, err := tools.HostSystem.Path()
	if err != nil {
		return 0, err
	}
	for _, tool := range tools.All() { // nothing can be fetched from inside
		if _, err := tool.Path(); err != nil {
			fmt.Fprintln(os.Stderr, "lab:", err)
		}
	}
	lock := flock.New(lockFile)
	if err := waitFor(lock); err != nil {
		return 0, err
	}
	defer func() { _ = lock.Unlock() }() // exiting frees it too
	groups, remove, err := newLabCgroups()
	if err != nil {
		return 0, fmt.Errorf("the lab needs to make cgroups, which a container may forbid; use a VM: %w", err)
	}
	defer remove()
	return runIsolated(filepath.Join(system, "bin/tini-static"), groups)
}

func waitFor(lock *flock.Flock) error {
	if locked, err := lock.TryLock(); locked || err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "lab: waiting for the lab that holds", lock.Path())
	return lock.Lock()
}

// runIsolated puts tini at process 1, to reap orphans as a real machine does.
func runIsolated(tini string, groups cgroups) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(tini, append([]string{"--", self}, os.Args[1:]...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), cgroupsEnv+"="+groups.String())
	cmd.SysProcAttr = labNamespaces()

	runtime.LockOSThread() // the lab is killed when the thread that started it ends
	defer runtime.UnlockOSThread()
	defer keepTerminal()()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGHUP)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("the lab needs to make namespaces, which a container may forbid; use a VM: %w", err)
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // it may have just ended
		}
	}()
	_ = cmd.Wait() // the exit code says it all
	return cmd.ProcessState.ExitCode(), nil
}

// furnish makes the new namespaces fit to work in. Its own /run hides the machine's sockets from
// the lab, and takes every temporary file with it.
func furnish() error {
	const tmp = "/run/tmp"
	if err := mountProcAndRun(); err != nil {
		return err
	}
	err := errors.Join(os.Mkdir(tmp, 0o755), os.Setenv("TMPDIR", tmp), startNetwork())
	for _, name := range []string{cgroupsEnv, "SSH_AUTH_SOCK", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	return err
}
