# Lists a host's network, and changes nothing.

links() {
	has ip && record links ip ip -o -d link show
	[ -d /run/netns ] && list_path /run/netns
}

# The rules inside kube-proxy's and Calico's own chains are many, and decide nothing.
saved_rules() { rules=$("$1-save") && printf '%s\n' "$rules" | sed -e '/^-A KUBE-/d' -e '/^-A cali-/d'; }

network() {
	for family in iptables ip6tables; do
		backends=
		for backend in $family-legacy $family-nft; do has $backend-save && backends="$backends $backend"; done
		for backend in ${backends:-$family}; do record rules $backend saved_rules $backend; done
	done
	has nft && record nft nft nft list tables
	has ipset && record ipsets ipset ipset list -n
	[ -e /proc/net/ip_vs ] || [ -e /sys/class/net/kube-ipvs0 ] && has ipvsadm && record ipvs ipvsadm ipvsadm -S -n
	record addresses ip ip -o address show
	say routes -4 "$(ip -o -4 route show)"
	say routes -6 "$(ip -o -6 route show)"
}
