package lab

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

//go:embed boot.sh
var bootScript string

// joinCgroups comes before the boot script, so that the host's cgroup namespace is rooted at its own group.
const joinCgroups = `set -e; IFS=:; for group in $CGROUPS; do echo 0 >"$group/cgroup.procs"; done; exec unshare --cgroup bash -c "$1"`

const hostPath = "PATH=/usr/sbin:/usr/bin"

var systemsBooted atomic.Int32

// A system is one boot of a host: its process 1, and the namespaces that live as long as that does.
type system struct {
	id       string // names its link and its cgroups
	hostKey  string // public
	init     *process
	daemons  io.Writer // a shell in the host runs each line
	powerOff func()
}

func (l *Lab) boot(name string, address netip.Addr) (*system, error) {
	s := &system{id: fmt.Sprint("host", systemsBooted.Add(1))}
	private, public, err := newSSHKey()
	if err != nil {
		return nil, err
	}
	s.hostKey = public
	groups, scratch := labCgroups.child(s.id), filepath.Join(l.Dir, "."+s.id)
	if err := errors.Join(groups.create(), os.Mkdir(scratch, 0o755)); err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-c", joinCgroups, "boot", bootScript)
	cmd.Env = []string{
		hostPath, "CGROUPS=" + groups.String(), "NAME=" + name, "ADDRESS=" + address.String(),
		"SYSTEM=" + l.system, "SCRATCH=" + scratch, "HOST_KEY=" + private, "CLIENT_KEY=" + l.PublicKey,
	}
	cmd.SysProcAttr = hostNamespaces()
	if s.daemons, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if s.init, err = startProcess(cmd, scratch+".log"); err != nil {
		return nil, err
	}
	s.powerOff = sync.OnceFunc(func() {
		s.init.kill()
		_ = ip("link delete " + s.id) // the kernel may have been quicker
	})
	l.t.Cleanup(s.powerOff)
	if err := s.awaitFile("/run/booted"); err != nil {
		return nil, err
	}
	return s, s.connect(address)
}

func (s *system) connect(address netip.Addr) error {
	err := ip(
		fmt.Sprintf("link add %s type veth peer name eth0 address %s netns %d", s.id, macOf(address), s.init.pid()),
		"link set "+s.id+" master br0 up",
	)
	if err != nil {
		return err
	}
	_, err = s.run("ip -batch -", fmt.Sprintf(
		"link set lo up\naddress add %s/16 dev eth0\nlink set eth0 up\nroute add default via %s\n", address, gateway))
	return err
}

// path leads from the lab to a file of the host. It must pass no absolute symlink, such as /var/run.
func (s *system) path(onHost string) string {
	return fmt.Sprintf("/proc/%d/root%s", s.init.pid(), onHost)
}

func (s *system) awaitFile(onHost string) error {
	return s.init.await(onHost, func() error {
		_, err := os.Stat(s.path(onHost))
		return err
	})
}

// run runs a script as root on the host, and returns its standard output.
func (s *system) run(script, input string) (string, error) {
	// Never fall through to the machine: only a live host that stands in its own root has this file.
	if _, err := os.Stat(s.path("/run/booted")); err != nil || !s.init.running() {
		return "", errors.New("the host is not up")
	}
	cmd := exec.Command("nsenter", "--target", strconv.Itoa(s.init.pid()), "--all", "--root", "--wd", "/bin/bash", "-ec", script)
	cmd.Env = []string{hostPath, "HOME=/root"}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", script, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// startDaemon leaves the daemon an orphan, so that process 1 reaps it.
func (s *system) startDaemon(command string) error {
	_, err := fmt.Fprintf(s.daemons, "(%s &)\n", command)
	return err
}

func (s *system) stopDaemon(pidFile string) error {
	_, err := s.run(fmt.Sprintf(`[ -f %[1]s ] || exit 0; pid=$(<%[1]s); kill $pid; while [ -d /proc/$pid ]; do sleep .05; done`, pidFile), "")
	return err
}
