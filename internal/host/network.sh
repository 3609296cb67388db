# Lists a host's network, and changes nothing.

links() { has ip && record links ip ip -o -d link show; }

# The rules inside kube-proxy's and Calico's own chains are many, and decide nothing.
saved_rules() {
	rules=$("$1-save") || return
	case $rules in
	*'-A KUBE-'* | *'-A cali-'*) printf '%s\n' "$rules" | sed -e '/^-A KUBE-/d' -e '/^-A cali-/d' ;;
	*) printf '%s\n' "$rules" ;;
	esac
}

# iptables_rules FAMILY FILE. The file names the kernel's legacy tables, whether or not the host has a program to read them.
iptables_rules() {
	legacy=
	while read -r table; do legacy="$legacy $table"; done <"$2"
	say legacy_tables "$1" "$legacy"
	for backend in legacy nft; do
		[ $backend = legacy ] && [ -z "$legacy" ] && continue
		if has "$1-$backend-save"; then
			program=$1-$backend
		elif has "$1-save"; then
			case $("$1" --version) in *nf_tables*) [ $backend = nft ] ;; *) [ $backend = legacy ] ;; esac || continue
			program=$1
		else
			continue
		fi
		say backend "$1-$backend" "$program"
		record rules "$program" saved_rules "$program"
	done
}

# in_use MODULES SYMBOL asks the kernel whether it holds anything of a kind. A module counts its users.
# If the code is built in, it may hold anything.
in_use() {
	grep -qE "^($1) [0-9]+ [1-9]" /proc/modules || grep -qE " $2\$" /proc/kallsyms
}

# list_with TOOL MODULES SYMBOL KEY ARGUMENT...
list_with() {
	tool=$1 modules=$2 symbol=$3 key=$4
	shift 4
	if listing=$("$tool" "$@"); then
		say "$key" "$tool" "$listing"
	elif in_use "$modules" "$symbol"; then
		if has "$tool"; then say unlisted "$tool" failed; else say unlisted "$tool" missing; fi
	fi
}

ipvs() {
	[ -e /proc/net/ip_vs ] || return
	say ipvs '' "$(grep -E '^(TCP|UDP|SCTP|FWM) ' /proc/net/ip_vs)"
	has ipvsadm && say ipvsadm ''
	[ -e /sys/class/net/kube-ipvs0 ] || return
	for protocol in TCP UDP SCTP; do
		say node_ports $protocol "$(ipset save KUBE-NODE-PORT-$protocol; ipset save KUBE-6-NODE-PORT-$protocol)"
	done
}

network() {
	iptables_rules iptables /proc/net/ip_tables_names
	iptables_rules ip6tables /proc/net/ip6_tables_names
	list_with nft nf_tables nft_register_expr nft list chains
	list_with ipset 'ip_set_[a-z_]+' ip_set_test ipsets list -n
	ipvs
	# Calico's routes bear the name of the router that its pod runs.
	running_as 'bird|bird6'
	for hit in $hits; do grep -q kubepods "/proc/${hit%:*}/cgroup" || say other_bird ''; done
	record addresses ip ip -o address show
	for family in -4 -6; do
		say routes $family "$(ip -o $family route show table all)"
		say policies $family "$(ip -o $family rule show)"
	done
}

# sysctls FILE... gives their values, and what the host's own configuration sets at boot. dash's read would see only a first digit.
sysctls() {
	say sysctls '' "$(grep -H . "$@")"
	for file; do
		shift
		[ -w "$file" ] && set -- "$@" "$file"
	done
	say_each writable "$@"
	set -- /etc/sysctl.conf
	for file in /etc/sysctl.d/*.conf /run/sysctl.d/*.conf /usr/local/lib/sysctl.d/*.conf /usr/lib/sysctl.d/*.conf /lib/sysctl.d/*.conf; do
		[ -e "$file" ] && set -- "$@" "$file"
	done
	say sysctl_lines '' "$(grep -H = "$@")"
	shift
	say_each sysctl_file "$@"
}
