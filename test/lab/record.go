package lab

import "strings"

// Record returns a line for each of the host's files, mounts, links, routes, rules, ipsets and lasting processes.
// Files are those in the places where software is installed, without the lab's own and containerd's.
func (h *Host) Record() []string {
	h.lab.t.Helper()
	return strings.Split(h.Run(`
find /etc /opt /run /srv /data /var/lib/{rancher,kubelet,etcd,cni,calico,longhorn} /var/log /usr/local/{bin,lib/systemd} /usr/bin/kubelet \
  \( -path /run/lab -o -path '/run/units' -o -path /run/systemd/units -o -path /run/containerd -o -path /run/sudo -o -name xtables.lock -o -name systemctl.log -o -path /run/mount \) -prune \
  -o ! -type d -printf 'path %p\n' 2>/dev/null || true
for dir in /var/lib/{rancher,kubelet,etcd,cni} /etc/{rancher,kubernetes,cni} /run/k3s; do [ ! -d $dir ] || echo "path $dir"; done
cut -d' ' -f5 /proc/self/mountinfo | sed 's/^/mount /'
ip -o link | cut -d' ' -f2 | sed 's/[@:].*//; s/^/link /'
ip route | sed 's/^/route /'
for backend in iptables-legacy iptables-nft ip6tables-legacy; do $backend -S | sed "s/^/rule $backend /"; done 2>/dev/null
iptables -t nat -S | sed 's/^/rule nat /'
nft list tables | grep -v ' filter$' || true
ipset list -n | sed 's/^/ipset /'
for pid in /proc/[0-9]*; do
  grep -qs zombie $pid/status || grep -sxE 'containerd.*|rke2|k3s|kubelet|rancher.*' $pid/comm | sed "s|^|process ${pid#/proc/} |"
done
`+findIdlers+` | sed 's/.*/process & sleep/'`), "\n")
}

// findIdlers prints the id of the process with which each of the lab's containers idles. It goes by the whole
// command, since the timer of a firewall's rollback also sleeps, for up to a second after a purge.
const findIdlers = `{ pgrep -xf '(/bin/)?sleep 999999' || true; }`

// Idlers counts the lab's containers that run, whether or not their runtime does.
func (h *Host) Idlers() int {
	h.lab.t.Helper()
	return len(strings.Fields(h.Run(findIdlers)))
}
