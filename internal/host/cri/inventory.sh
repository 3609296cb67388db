# Lists containerd's containers, and changes nothing.

# describe_shim PID. A shim's working folder is its container's bundle.
describe_shim() {
	say shim "$1" "$(tr '\000' '\n' <"/proc/$1/cmdline")"
	grep -q io.kubernetes.cri.container-type "/proc/$1/cwd/config.json"
	[ $? = 1 ] && say nopod "$1"
}

# containers SOCKET. If containerd is dead, ctr would wait on the socket that it left.
containers() {
	listens "$1" || return
	if all=$(timeout 20 ctr -a "$1" namespaces list -q) &&
		pods=$(timeout 20 ctr -a "$1" -n k8s.io containers list -q 'labels."io.cri-containerd.kind"') &&
		all=$(each_namespace "$1" $all); then
		say pods "$1" "$pods"
		say containers "$1" "$all"
	else
		# It may just have ended with its unit.
		sleep 1
		listens "$1" && say unread "$1"
	fi
}

each_namespace() {
	socket=$1
	shift
	for namespace; do
		[ "$namespace" = moby ] && continue
		ids=$(timeout 20 ctr -a "$socket" -n "$namespace" containers list -q) || return
		for id in $ids; do echo "$namespace/$id"; done
	done
}
