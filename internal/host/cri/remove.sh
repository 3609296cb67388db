# Removes pods from containerd, with the helpers of the host's remove.sh.

# end_shim PID SINCE ends a pod whose containerd is gone. The shim goes last: it is how the rest is found.
end_shim() {
	started "$1" && [ "$since" = "$2" ] || return
	: "${parents:=$(grep '^PPid:' /proc/[0-9]*/status | tr -d ' \t')}"
	end_tree "$1"
}

end_tree() {
	for line in $parents; do
		case $line in *":PPid:$1") line=${line#/proc/} && end_tree "${line%%/*}" ;; esac
	done
	kill -KILL "$1"
}

# delete_container SOCKET ID, eight at a time.
delete_container() {
	{
		timeout 60 ctr -a "$1" -n k8s.io tasks delete --force "$2" >/dev/null
		try "$2" timeout 60 ctr -a "$1" -n k8s.io containers delete "$2"
	} &
	[ $((deletions = (${deletions:-0} + 1) % 8)) != 0 ] || wait
}
