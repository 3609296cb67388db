package lab

import (
	"os"
	"strings"
)

const (
	sshdLog     = "/var/log/sshd.log"
	sshdPIDFile = "/run/sshd.pid"
	sshdConfig  = "HostKey /etc/ssh/host_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\nStrictModes no\n"
)

// ConfigureSSHD restarts sshd with these lines of sshd_config, in place of any given before.
func (h *Host) ConfigureSSHD(lines ...string) {
	h.lab.t.Helper()
	h.StopSSHD()
	h.must(h.configureSSHD(lines))
}

// StopSSHD makes port 22 refuse connections. Open ones stay, as on a real host.
func (h *Host) StopSSHD() {
	h.lab.t.Helper()
	h.must(h.system.Load().stopDaemon(sshdPIDFile))
}

// DropSSH ends every open SSH connection. New ones are still accepted.
func (h *Host) DropSSH() {
	h.lab.t.Helper()
	h.Run(`listener=$(cat ` + sshdPIDFile + ` || true)
		for pid in $(grep -lx sshd /proc/[0-9]*/comm | cut -d/ -f3); do [ $pid = "$listener" ] || kill -9 $pid || true; done`)
}

// StartSSHD undoes StopSSHD.
func (h *Host) StartSSHD() {
	h.lab.t.Helper()
	h.must(h.startSSHD())
}

// Logins counts the SSH logins that the host has accepted.
func (h *Host) Logins() int {
	h.lab.t.Helper()
	log, err := os.ReadFile(h.system.Load().path(sshdLog))
	h.must(err)
	return strings.Count(string(log), "Accepted publickey for ")
}

func (h *Host) configureSSHD(lines []string) error {
	config := sshdConfig + strings.Join(lines, "\n") + "\n"
	if _, err := h.system.Load().run("cat >/etc/ssh/sshd_config; sshd -t", config); err != nil {
		return err
	}
	return h.startSSHD()
}

func (h *Host) startSSHD() error {
	s := h.system.Load()
	if err := s.startDaemon("/usr/sbin/sshd -E " + sshdLog); err != nil {
		return err
	}
	return s.awaitFile(sshdPIDFile) // written once it listens
}
