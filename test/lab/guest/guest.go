// Package guest adds virtual machines to a lab. A guest has its own kernel, so it can run what a lab host must
// not: systemd, a kubelet and privileged containers. QEMU emulates it in software, inside the lab's namespaces.
//
// A test package calls Unpack and then lab.Main from TestMain.
package guest

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/tools"
)

// Unpack gets what guests need, and any further tools. It comes before the lab, in which nothing can be fetched.
func Unpack(further ...tools.Tool) {
	if os.Geteuid() != 0 {
		return // there will be no lab, and each test will say so
	}
	for _, tool := range append(tools.ForGuests(), further...) {
		if _, err := tool.Path(); err != nil {
			fmt.Fprintln(os.Stderr, "lab:", err)
		}
	}
}

// A Guest runs Debian 13 with systemd, sshd and containerd. The kubelet, kubeadm, Docker and an NFS server are
// installed and turned off. Its users are root and admin, who has sudo.
type Guest struct {
	Name    string
	Address string

	lab    *lab.Lab
	t      lab.T
	qemu   lab.Daemon
	client *ssh.Client // nil until the guest has booted
}

// Start powers a guest on, and does not wait for it: its first command does.
func Start(l *lab.Lab, name string) *Guest { return start(l, name, 1) }

// StartLarge is Start with the two CPUs that a control plane needs.
func StartLarge(l *lab.Lab, name string) *Guest { return start(l, name, 2) }

func start(l *lab.Lab, name string, cpus int) *Guest {
	t := l.T()
	t.Helper()
	usr, image := tools.Need(t, tools.QEMU), tools.Need(t, tools.GuestImage)
	tap := l.NewTap()
	cmd := exec.Command(filepath.Join(usr, "bin/qemu-system-x86_64"),
		"-nodefaults", "-no-user-config", "-display", "none", "-serial", "stdio",
		"-L", filepath.Join(usr, "share/qemu"), "-L", filepath.Join(usr, "share/seabios"),
		// These instructions spare Go and OpenSSH their slowest code. Emulating wider ones costs more than it saves.
		"-accel", "tcg,tb-size=1024", "-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq",
		"-m", "2560", "-smp", fmt.Sprint(cpus),
		"-kernel", filepath.Join(image, "kernel"), "-initrd", filepath.Join(image, "initrd"), "-append", commandLine(name, tap),
		// The disk's changes go to a file without a name, in the lab's memory.
		"-drive", "if=virtio,format=raw,snapshot=on,file="+strings.ReplaceAll(filepath.Join(image, "disk"), ",", ",,"),
		"-netdev", "tap,id=lab,script=no,downscript=no,ifname="+tap.Device,
		"-device", "virtio-net-pci,netdev=lab,romfile=,mac="+tap.MAC, "-device", "virtio-rng-pci")
	cmd.Env = []string{tools.LibraryPath(usr), "QEMU_MODULE_DIR=" + filepath.Join(usr, "lib/x86_64-linux-gnu/qemu"), "TMPDIR=" + os.TempDir()}
	g := &Guest{Name: name, Address: tap.Address, lab: l, t: t, qemu: l.StartDaemon(cmd)}
	t.Cleanup(g.disconnect)
	return g
}

// commandLine holds the kernel's options, and the variables that the image's init.sh reads.
func commandLine(name string, tap lab.Tap) string {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	return strings.Join([]string{
		"console=ttyS0", "quiet", "mitigations=off", "cryptomgr.notests", "no_timer_check", "init_on_alloc=0", "audit=0",
		// QEMU can reuse its translation of a program only while the program's addresses stay the same.
		"norandmaps",
		"NAME=" + name, "ADDRESS=" + tap.Address, "GATEWAY=" + tap.Gateway, fmt.Sprintf("MACHINE_ID=%x", rand.Text()[:16]),
		"HOST_KEY=" + encode(tap.HostKey), "CLIENT_KEY=" + encode(tap.ClientKey),
	}, " ")
}

// Reboot has systemd restart the guest, and waits until it has booted again.
func (g *Guest) Reboot() {
	g.t.Helper()
	g.Run("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1ms systemctl reboot")
	client := g.client
	g.must(await("the reboot", g.qemu, func() error {
		if _, _, err := client.SendRequest("keepalive@openssh.com", true, nil); err != nil {
			return nil //nolint:nilerr // the connection's end is what is awaited
		}
		return errNotYet
	}))
	g.disconnect()
	g.must(g.connect())
}

func (g *Guest) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatalf("lab: %s: %v", g.Name, err)
	}
}
