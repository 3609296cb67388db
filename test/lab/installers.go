package lab

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/docker/docker/api/types/container"
)

var (
	//go:embed k0s.sh
	k0sScript string
	//go:embed kubespray.sh
	kubesprayScript string
)

// K0sNode says how k0s is installed. Only Role is required.
type K0sNode struct {
	Role    string // controller, which has no kubelet, or worker
	CA      *CA
	DataDir string
	Server  string // the URL at which a worker reaches its controller
}

// InstallK0s follows SwapDockerForContainerd. A worker gets one pod, in k0s's own containerd.
func (h *Host) InstallK0s(node K0sNode) {
	h.lab.t.Helper()
	h.Run(assignments(map[string]string{
		"ROLE": node.Role, "DATA": cmp.Or(node.DataDir, "/var/lib/k0s"), "SERVER": cmp.Or(node.Server, "https://127.0.0.1:7443"),
		"CA": cmp.Or(node.CA, h.lab.ca).PEM, "TOKEN": h.lab.newToken(),
	}) + containerFunction + k0sScript)
}

// InstallKubesprayEtcd makes the host a member of the etcd with that CA, and of the one for events.
// Unless that is to run in Docker, it follows SwapDockerForContainerd.
func (h *Host) InstallKubesprayEtcd(ca *CA, inDocker bool) {
	h.lab.t.Helper()
	deployment := "host"
	if inDocker {
		deployment = "docker"
		_, err := h.system.Load().run("rm -f /usr/bin/systemctl; cat >/usr/bin/systemctl; chmod 755 /usr/bin/systemctl", systemctlScript)
		h.must(err)
	}
	h.Run(assignments(map[string]string{"TYPE": deployment, "CA": ca.PEM, "TOKEN": h.lab.newToken()}) + kubesprayScript)
	if !inDocker {
		return
	}
	for _, suffix := range []string{"", "-events"} {
		data := "/var/lib/etcd" + suffix
		h.Start(Container{
			Name: "etcd1" + suffix, Restart: container.RestartPolicyOnFailure,
			Binds: []string{"/etc/ssl/certs:/etc/ssl/certs:ro", "/etc/ssl/etcd/ssl:/etc/ssl/etcd/ssl:ro", data + ":" + data + ":rw"},
		})
	}
}

// assignments sets the variables in a script.
func assignments(variables map[string]string) string {
	var text strings.Builder
	for name, value := range variables {
		fmt.Fprintf(&text, "%s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	return text.String()
}
