# Prints a line for each thing in the guest: its kind, its name and its state, with tabs between them.
find / -xdev \( -type d -printf 'path\t%p\t%M %U\n' -o -printf 'path\t%p\t%M %U %s %T@ %l\n' \) 2>/dev/null || true
# A reboot makes these anew, so their times say nothing.
find /run /tmp /dev/shm -mindepth 1 -xdev -printf 'path\t%p\t%M %U\n' 2>/dev/null || true
find /sys/fs/cgroup -mindepth 1 -type d -printf 'cgroup\t%P\t\n'

tag() { awk -v OFS='\t' "$@"; }
tag '{print "mount", $2, $3}' /proc/mounts
ip -o link | tag '{sub(/[@:].*/, "", $2); print "link", $2, $3 " " $5}'
ip -o address | tag '{print "address", $4 " on " $2, ""}'
{ ip -4 route show table all; ip -6 route show table all; ip -4 rule; } | tag '{$1 = $1; gsub(/\t/, " "); print "route", $0, ""}'

# iptables keeps its rules in nftables here, unless something has used the legacy back end.
nft --stateless list ruleset 2>/dev/null | tag '
  { line = $0; sub(/^[ \t]+/, "", line); gsub(/\t/, " ", line) }
  line == "" || line == "}" { next }
  /^table/ { table = $2 " " $3; print "ruleset", table, ""; next }
  /^\t[^\t]/ { chain = $2; print "ruleset", table " " chain, ""; next }
  { print "ruleset", table " " chain " " line, "" }'
for family in ip ip6; do
  [[ ! -e /proc/net/${family}_tables_names || ! $(</proc/net/${family}_tables_names) ]] ||
    ${family}tables-legacy-save | tag -v family=$family '/^(-A|:[^ ]* (-|DROP))/ {print "ruleset", family " legacy " $0, ""}'
done
[[ ! -d /sys/module/ip_set ]] || ipset list -name | tag '{print "ipset", $0, ""}'
[[ ! -e /proc/net/ip_vs ]] || ipvsadm --list --numeric | tag 'NR > 3 {print "ipvs", $1 " " $2, $3}'

systemctl list-units --state=active,activating,deactivating,failed --plain --no-legend --full | tag '{print "unit", $1, $3}'
ps -N --ppid 2 -p 2 -o cgroup:200=,comm= | tag '$1 !~ /ssh.service$/ {print "process", $2, $1}'
# The kernel has one setting under two names.
sysctl --all 2>/dev/null | tag -F ' = ' '$1 != "net.nf_conntrack_max" {gsub(/\t/, " ", $2); print "sysctl", $1, $2}'

for namespace in $(ctr namespaces list --quiet); do
  ctr --namespace "$namespace" containers list --quiet | tag -v namespace="$namespace" '{print "container", namespace "/" $1, ""}'
done
ctr --namespace k8s.io leases list --quiet | tag '{print "lease", $1, ""}'
ctr --namespace k8s.io sandboxes list | tag 'NR > 1 {print "sandbox", $1, ""}'
