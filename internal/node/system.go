package node

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/spec"
)

// system is what an ordinary account can see of a host. Without a shell, that is little.
type system struct {
	machineID string
	hostname  string
	ips       []netip.Addr
	fileCAs   plan.CAs
	// paths are those of telltales that exist.
	paths []string
	// programs are the Kubernetes programs in the host's own process namespace.
	programs    []string
	runsRancher bool
}

// systemScript is given the telltale paths. It prints no process's arguments,
// which can hold tokens. A second NSpid shows a process inside a container,
// such as a kind node, which is a bystander like any other.
const systemScript = `
for f in /etc/machine-id /var/lib/dbus/machine-id; do [ -s $f ] && { read -r id <$f; echo "machine $id"; break; }; done;
read -r name </proc/sys/kernel/hostname; echo "hostname $name";
ip -o addr show scope global | while read -r n link family address rest; do echo "ip $link $address"; done;
for p in "" /opt/rke /mnt/sda1/rke; do f=$p/etc/kubernetes/ssl/kube-ca.pem; [ -r $f ] && { sed "s/^/ca /" $f; echo; break; }; done;
for f; do [ -e "$f" ] && echo "path $f"; done;
[ -r /proc/1/comm ] && echo "processes visible";
for f in $(grep -lxE "kubelet|kubelite|k0s|k3s|k3s-server|k3s-agent|rke2|rancher" /proc/[0-9]*/comm); do
d=${f%/comm}; read -r name <$f || continue;
if [ "$name" = rancher ]; then grep -q -e --http-listen-port $d/cmdline && echo "rancher runs";
else grep -qE "^(NSpid:.*[0-9][[:space:]]+[0-9]|State:.*zombie)" $d/status || echo "program $name"; fi;
done;`

// Links whose addresses say nothing about which host this is.
var virtualLink = regexp.MustCompile(`^(lo$|docker|br-[0-9a-f]{12}|veth|virbr|cni|flannel|cali|tunl|vxlan|wireguard\.cali|cilium|lxc|weave|kube-|nodelocaldns)`)

func readSystem(ctx context.Context, conn *ssh.Conn) (system, error) {
	paths := []string{rancherState}
	for _, sign := range telltales {
		paths = append(paths, sign.path)
	}
	said, err := ask(ctx, conn, systemScript, paths...)
	if err != nil {
		return system{}, err
	}
	s := parseSystem(said)
	if !said.has("processes") && kubeletListens(ctx, conn) {
		s.programs = append(s.programs, "kubelet")
	}
	return s, ctx.Err()
}

func parseSystem(said answers) system {
	s := system{
		machineID:   said.first("machine"),
		hostname:    said.first("hostname"),
		fileCAs:     plan.ParseCAs([]byte(strings.Join(said["ca"], "\n"))),
		paths:       said["path"],
		programs:    said["program"],
		runsRancher: said.has("rancher"),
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

// answers are a script's lines, by their first word. They are nil if the account has no shell.
type answers map[string][]string

func (a answers) has(key string) bool { return len(a[key]) > 0 }

func (a answers) first(key string) string {
	if !a.has(key) {
		return ""
	}
	return a[key][0]
}

// The marks set a script's output apart from whatever a login prints.
const (
	beginMark = "sundown-begin"
	endMark   = "sundown-end"
)

func ask(ctx context.Context, conn *ssh.Conn, script string, args ...string) (answers, error) {
	limit := patience(conn)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	output, err := conn.Script(ctx,
		`exec 2>/dev/null; PATH=$PATH:/usr/sbin:/sbin:/usr/bin:/bin; echo; echo `+beginMark+";"+script+" echo "+endMark, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, spec.Problem{
			Code:    spec.CodeSSHTimeout,
			Message: fmt.Sprintf("the shell of user %s did not finish within %s", conn.User(), limit),
			Fix:     "look for a start-up file or a mount that hangs, or raise ssh.timeout",
		}
	} else if err != nil {
		return nil, fmt.Errorf("run a command on the host: %w", err)
	}
	return parseAnswers(output)
}

func parseAnswers(output string) (answers, error) {
	lines := strings.Split(strings.ReplaceAll(output, "\r", ""), "\n")
	begin, end := slices.Index(lines, beginMark), slices.Index(lines, endMark)
	if begin < 0 {
		return nil, nil
	}
	if end < begin {
		return nil, errors.New("a command on the host ended before it had finished")
	}
	said := answers{}
	for _, line := range lines[begin+1 : end] {
		key, value, _ := strings.Cut(line, " ")
		said[key] = append(said[key], value)
	}
	return said, nil
}
