package node

import (
	"context"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/ssh"
)

// system is what an ordinary account can see of a host. Without a shell, that is little.
type system struct {
	machineID string
	hostname  string
	ips       []netip.Addr
	fileCAs   facts.CAs
	// sshAddress is the host's end of this connection.
	sshAddress netip.Addr
	// paths are those asked about that exist.
	paths []string
	// programs are the Kubernetes programs in the host's own process namespace.
	programs    []string
	runsRancher bool
	runsDocker  bool
}

// systemScript is given the paths to ask about. It prints no process's arguments,
// which can hold tokens. A second NSpid shows a process inside a container,
// such as a kind node, which is a bystander like any other. A name is read once,
// since a child of dockerd takes another a moment later, and a process that has
// ended meanwhile does not count.
const systemScript = `
for f in /etc/machine-id /var/lib/dbus/machine-id; do [ -s $f ] && { read -r id <$f; echo "machine $id"; break; }; done;
read -r name </proc/sys/kernel/hostname; echo "hostname $name";
ip -o addr show scope global | while read -r n link family address rest; do echo "ip $link $address"; done;
for p in "" /opt/rke /mnt/sda1/rke; do f=$p/etc/kubernetes/ssl/kube-ca.pem; [ -r $f ] && { sed "s/^/ca /" $f; echo; break; }; done;
for f; do [ -e "$f" ] && echo "path $f"; done;
echo "connection $SSH_CONNECTION";
[ -r /proc/1/comm ] && echo "processes visible";
grep -xE "kubelet|kubelite|k0s|k3s|k3s-server|k3s-agent|rke2|rancher|dockerd" /proc/[0-9]*/comm /dev/null | while IFS=: read -r f name; do
d=${f%/comm};
if [ "$name" = rancher ]; then grep -q -e --http-listen-port $d/cmdline && echo "rancher runs";
else grep -qE "^(NSpid:.*[0-9][[:space:]]+[0-9]|State:.*zombie)" $d/status; [ $? = 1 ] && echo "program $name"; fi;
done;`

// Links whose addresses say nothing about which host this is.
var virtualLink = regexp.MustCompile(`^(lo$|docker|br-[0-9a-f]{12}|veth|virbr|cni|flannel|cali|tunl|vxlan|wireguard\.cali|cilium|lxc|weave|kube-|nodelocaldns)`)

func readSystem(ctx context.Context, conn *ssh.Conn) (system, error) {
	said, err := ask(ctx, conn, systemScript, rancherState)
	return parseSystem(said), err
}

func parseSystem(said answers) system {
	s := system{
		machineID:   said.first("machine"),
		hostname:    said.first("hostname"),
		fileCAs:     facts.ParseCAs([]byte(strings.Join(said["ca"], "\n"))),
		paths:       said["path"],
		programs:    lists.Filter(said["program"], func(name string) bool { return name != "dockerd" }),
		runsDocker:  slices.Contains(said["program"], "dockerd"),
		runsRancher: said.has("rancher"),
	}
	if ends := strings.Fields(said.first("connection")); len(ends) == 4 {
		s.sshAddress, _ = netip.ParseAddr(ends[2])
	}
	for _, line := range said["ip"] {
		link, address, _ := strings.Cut(line, " ")
		address, _, _ = strings.Cut(address, "/")
		if ip, err := netip.ParseAddr(address); err == nil && !virtualLink.MatchString(link) {
			s.ips = append(s.ips, ip)
		}
	}
	return s
}
