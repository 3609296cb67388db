package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/tools"
)

// A contender is one way to remove the leftovers from the hosts at some addresses.
type contender struct {
	Name    string
	command func(f *fleet, addresses []string) *exec.Cmd
}

var (
	bySundown  = &contender{"Sundown", (*fleet).sundownPurge}
	byParallel = &contender{"Parallel ssh", sshLoop("&")}
	bySerial   = &contender{"Serial ssh", sshLoop(";")}
	byAnsible  = &contender{"Ansible", (*fleet).playbook}

	contenders = []*contender{bySundown, byParallel, bySerial, byAnsible}
)

// sshConfig is every contender's. The key exchange is the one that Sundown agrees on with the lab's
// sshd. OpenSSH 9's own choice takes far more CPU, which would flatter Sundown.
const sshConfig = `User rke
IdentityFile %s
UserKnownHostsFile %s
KexAlgorithms curve25519-sha256
`

func (f *fleet) sundownPurge(addresses []string) *exec.Cmd {
	return sundown(freshHome(f.t), append([]string{"purge", "--yes"}, addresses...)...)
}

// sshLoop ends each host's command with the shell's separator: "&" to go on at once, or ";" to wait.
func sshLoop(separator string) func(*fleet, []string) *exec.Cmd {
	const remove = `docker rm --force --volumes $(docker ps --all --quiet --filter label=io.kubernetes.docker.type)`
	script := fmt.Sprintf(`for host; do ssh -n -F .ssh/config "$host" '%s' %s done; wait`, remove, separator)
	return func(_ *fleet, addresses []string) *exec.Cmd {
		return command(nil, "sh", append([]string{"-c", script, "sh"}, addresses...)...)
	}
}

// playbook logs in once to each host, as Sundown does, and shares no login with an earlier run.
func (f *fleet) playbook(addresses []string) *exec.Cmd {
	ansible := tools.Need(f.t, tools.DebianAnsible)
	playbook, err := filepath.Abs("playbook.yml")
	require.NoError(f.t, err)
	return command([]string{
		"LC_ALL=C.UTF-8",
		"PYTHONPATH=" + filepath.Join(ansible, "lib/python3/dist-packages"),
		"ANSIBLE_PIPELINING=true",
		"ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
		"ANSIBLE_SSH_ARGS=-F " + f.config + " -o ControlMaster=auto -o ControlPersist=60s",
		"ANSIBLE_SSH_CONTROL_PATH_DIR=" + f.sockets,
	}, filepath.Join(ansible, "bin/ansible-playbook"),
		"--inventory", strings.Join(addresses, ",")+",", "--forks", fmt.Sprint(len(addresses)), playbook)
}

// logOut ends the logins that Ansible keeps.
func (f *fleet) logOut() {
	const script = `for socket in "$1"/*; do [ ! -S "$socket" ] || ssh -F none -S "$socket" -O exit any || exit; done`
	f.shell.Spawn(command(nil, "sh", "-c", script, "sh", f.sockets)).Wait().Exits(0)
}
