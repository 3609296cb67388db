package tools

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The releases of Kubernetes that a guest has. Before 1.34, kubeadm configures the kubelet in another way.
const (
	GuestKubernetes    = "1.34.3"
	GuestOldKubernetes = "1.31.4"
)

// What guests need. These take minutes, so All leaves them out.
var (
	// QEMU is a folder like /usr. It also holds the programs that build the image.
	QEMU = Tool{path: "usr", from: bundle{name: "qemu-1", unpack: unpackDebian, packages: []string{"qemu-system-x86", "mmdebstrap", "e2fsprogs"}}}

	// GuestImage is a folder that holds a guest's kernel, initrd and disk. A change of its recipe renames it.
	GuestImage = Tool{path: ".", from: bundle{name: "guest-image-" + recipeDigest(), unpack: buildGuestImage}}

	// Node134 and Node131 are folders that hold the kubelet, kubeadm and kube-proxy.
	Node134 = node(GuestKubernetes)
	Node131 = node(GuestOldKubernetes)
	// Kubernetes131 is as Kubernetes134.
	Kubernetes131 = kubernetes(GuestOldKubernetes)

	// Containerd2 is a folder of programs for a guest.
	Containerd2 = Tool{path: "usr/bin", from: bundle{name: "containerd-2", unpack: func(dir string, _ []string) error {
		return runRecipe(dir, nil, "containerd2.sh")
	}}}

	guestSystem = Tool{path: "root", from: bundle{name: "guest-system-1", unpack: buildGuestSystem, packages: []string{
		"systemd", "systemd-sysv", "dbus", "linux-image-cloud-amd64", "tiny-initramfs", "kmod", "procps", "openssh-server", "sudo",
		"busybox-static", "containerd", "runc", "containernetworking-plugins", "docker.io", "docker-cli", "etcd-server", "etcd-client",
		"iproute2", "iptables", "nftables", "ipset", "ipvsadm", "conntrack", "ethtool", "socat", "nfs-kernel-server", "nfs-common",
	}}}
)

// ForGuests lists the tools that every test with a guest needs.
func ForGuests() []Tool { return []Tool{QEMU, Node134, GuestImage} }

//go:embed guest
var recipe embed.FS

func node(version string) Tool { return conda("kubernetes-node", version, "bin") }

func recipeDigest() string {
	digest := sha256.New()
	fmt.Fprintln(digest, guestSystem, GuestKubernetes, GuestOldKubernetes)
	scripts, _ := fs.Glob(recipe, "guest/*") // embedded files can always be read
	for _, script := range scripts {
		text, _ := recipe.ReadFile(script)
		digest.Write(text)
	}
	return fmt.Sprintf("%.4x", digest.Sum(nil))
}

func buildGuestSystem(dir string, packages []string) error {
	return runRecipe(dir, nil, "system.sh", packages...)
}

func buildGuestImage(dir string, _ []string) error {
	env := []string{"KUBERNETES=" + GuestKubernetes, "OLD_KUBERNETES=" + GuestOldKubernetes}
	for name, tool := range map[string]Tool{"SYSTEM": guestSystem, "NODE": Node134, "OLD_NODE": Node131, "CONTROL_PLANE": Kubernetes134} {
		path, err := tool.Path()
		if err != nil {
			return err
		}
		env = append(env, name+"="+path)
	}
	return runRecipe(dir, env, "image.sh")
}

// runRecipe runs a script that fills dir. Its mounts and processes are in namespaces that end with it.
func runRecipe(dir string, env []string, script string, args ...string) error {
	if os.Geteuid() != 0 {
		return errors.New("a guest's system is built as root: run this again with sudo")
	}
	programs, err := QEMU.Path()
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, recipe); err != nil {
		return err
	}
	scripts := filepath.Join(dir, "guest")
	cmd := exec.Command("unshare", append([]string{"--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
		"bash", "-c", `umask 022 && exec bash "$@"`, "bash", filepath.Join(scripts, script)}, args...)...)
	cmd.Env = append(os.Environ(), "OUT="+dir, "RECIPE="+scripts, "LC_ALL=C", LibraryPath(programs),
		"PATH="+strings.Join([]string{programs + "/bin", programs + "/sbin", "/usr/sbin", "/usr/bin"}, ":"))
	cmd.Env = append(cmd.Env, env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return os.RemoveAll(scripts)
}

// LibraryPath returns the variable by which the programs in a folder like /usr find their libraries.
func LibraryPath(usr string) string {
	return "LD_LIBRARY_PATH=" + filepath.Join(usr, "lib/x86_64-linux-gnu")
}
