# Ends pods whose runtime is dead, with the helpers of the host's remove.sh.

read_parents() { parents=$(grep '^PPid:' /proc/[0-9]*/status | tr -d ' \t'); }

# children_of PID sets $children.
children_of() {
	children=
	for line in $parents; do
		case $line in *":PPid:$1") line=${line#/proc/} && children="$children ${line%%/*}" ;; esac
	done
}

# terminate_pod PID SINCE. A shim's children are its containers' first processes.
terminate_pod() {
	started "$1" && [ "$since" = "$2" ] || return
	[ -n "$parents" ] || read_parents
	children_of "$1"
	shims="$shims $1:$2" terminated="$terminated $children"
	kill -TERM $children
}

# kill_terminated_pods SECONDS
kill_terminated_pods() {
	seconds_left=$1
	for pid in $terminated; do
		while [ -d "/proc/$pid" ] && [ $((seconds_left -= 1)) -ge 0 ]; do sleep 1; done
	done
	read_parents
	for shim in $shims; do started "${shim%:*}" && [ "$since" = "${shim#*:}" ] && kill_tree "${shim%:*}"; done
}

# The shim goes last: it is how the rest is found.
kill_tree() {
	children_of "$1"
	for child in $children; do kill_tree "$child"; done
	kill -KILL "$1"
}

# restart_containerd does nothing if a restart would end a container, or stop another unit such as Docker's.
restart_containerd() {
	[ "$(systemctl show -p KillMode -- containerd.service)" = KillMode=process ] ||
		{ say failed containerd.service "restarting it would end all its containers"; return; }
	for unit in $(systemctl show -p BoundBy -p RequiredBy -p ConsistsOf -- containerd.service | cut -d= -f2); do
		systemctl is-active -- "$unit" >/dev/null && { say failed containerd.service "restarting it would stop $unit"; return; }
	done
	try containerd.service systemctl restart -- containerd.service
}
