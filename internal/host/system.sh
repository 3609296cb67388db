# Reads what any account can see of a host, and changes nothing.

describe_system() {
	for file in /etc/machine-id /var/lib/dbus/machine-id; do
		[ -s $file ] && { read -r id <$file; say machine '' "$id"; break; }
	done
	read -r name </proc/sys/kernel/hostname
	say hostname '' "$name"
	for prefix in '' /opt/rke /mnt/sda1/rke; do
		file=$prefix/etc/kubernetes/ssl/kube-ca.pem
		[ -r $file ] && { say ca '' "$(cat $file)"; break; }
	done
	say connection '' "$SSH_CONNECTION"
}

list_ips() { say ips '' "$(ip -o addr show scope global)"; }

# find_paths PATTERN... says which exist. No pattern holds a space.
find_paths() {
	for file in $*; do [ -e "$file" ] && say exists "$file"; done
}

# running_as NAMES sets $hits to a PID:NAME for each process that has one of the names, which | separates.
# A script goes through /proc only once.
running_as() {
	[ -n "$all_processes" ] || for dir in /proc/[0-9]*; do
		IFS= read -r name <"$dir/comm" || continue
		case $name in '' | *[!A-Za-z0-9._-]*) ;; *) all_processes="$all_processes ${dir#/proc/}:$name" ;; esac
	done
	hits=
	for hit in $all_processes; do
		case "|$1|" in *"|${hit#*:}|"*) hits="$hits $hit" ;; esac
	done
}

# find_programs NAMES says which run, and lists each dockerd in $dockerds. No process's arguments are printed,
# since they can hold tokens.
find_programs() {
	dockerds=
	running_as "$1|rancher|dockerd"
	for hit in $hits; do
		dir=/proc/${hit%:*} name=${hit#*:}
		if [ "$name" = rancher ]; then
			grep -q -e --http-listen-port "$dir/cmdline" && say rancher ''
		elif runs_on_host "$name" <"$dir/status"; then
			say runs "$name"
			[ "$name" = dockerd ] && dockerds="$dockerds $dir" && say dockerd "${dir#/proc/}" "$parent"
		fi
	done
}

# runs_on_host NAME reads a process's status, and sets $parent. A child of dockerd changes its name a moment after
# it starts. A second NSpid shows a process inside a container, such as a kind node, which is not the host's.
runs_on_host() {
	parent=
	while read -r key value more; do
		case $key in
		Name:) [ "$value" = "$1" ] || return ;;
		State:) [ "$value" != Z ] || return ;;
		PPid:) parent=$value ;;
		NSpid:) [ -z "$more" ]; return ;;
		esac
	done
	[ -n "$parent" ]
}

# find_closed PATH... names what keeps this account from telling whether the paths exist, or which programs run.
find_closed() {
	[ -r /proc/1/comm ] || { say closed /proc; needs_root=true programs_hidden=true; }
	for dir; do
		while dir=${dir%/*}; [ -n "$dir" ] && [ ! -d "$dir" ]; do :; done
		[ -x "$dir/" ] || { say closed "$dir"; needs_root=true; }
	done
}

# find_hidden_programs NAMES is for root, where /proc shows other accounts only their own processes.
find_hidden_programs() { [ -z "$programs_hidden" ] || find_programs "$1"; }

# run_inventory SCRIPT NEEDS_ROOT EVEN_WITHOUT_ROOT HINT... A failed sudo is logged as an
# incident, so it is tried only if root is known to be needed, or one of the hints exists.
run_inventory() {
	script="programs_hidden=$programs_hidden; $1" needs_root=${needs_root:-$2} even_without_root=$3
	shift 3
	for hint; do [ -e "$hint" ] && needs_root=true; done
	$needs_root || $even_without_root || return
	if $needs_root && ! is_root; then as_root "$script"; else (eval "$script"); fi
}
