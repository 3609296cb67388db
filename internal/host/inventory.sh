# Lists what a host holds outside Docker, and changes nothing. Mounts are known from the table alone, since touching one can hang.

# record KEY NAME COMMAND...
record() {
	key=$1 name=$2
	shift 2
	printf '%s\0%s\0' "$key" "$name"
	"$@"
	status=$?
	printf '\0'
	[ $status = 0 ] || say unread "$name"
}

# say_each KEY NAME... is say for many names, in one write: sshd makes a packet of each.
say_each() {
	key=$1
	shift
	[ $# = 0 ] || printf "$key"'\0%s\0\0' "$@"
}

mounts() {
	table=$(cat /proc/self/mountinfo)
	say mounts '' "$table"
	remote=
	for type in nfs cifs smb ceph fuse gluster lustre 9p; do
		case $table in *" - $type"*) remote="$remote|$type" ;; esac
	done
	[ -z "$remote" ] || remote=$newline$(printf '%s\n' "$table" | grep -E " - (${remote#|})" | cut -d' ' -f5)$newline
}

is_remote() { case $remote in *"$newline$1$newline"*) return 0 ;; esac; return 1; }

if is_root; then if_root() { "$@"; }; else if_root() { :; }; fi

check_as_root() {
	say root ''
	for tool in cut find ip timeout umount; do has $tool || say lacks $tool; done
	running_as rancher
	for hit in $hits; do grep -q -e --http-listen-port "/proc/${hit%:*}/cmdline" && say rancher ''; done
}

# units WERE_STOPPED PATTERN... says whether each runs, and whether one that does not is enabled.
# If they were seen stopped during this purge, systemd is asked only if one shows a sign of life.
units() {
	has systemctl || return
	were_stopped=$1
	shift
	patterns=$* && set --
	cd /etc/systemd/system
	for unit in $patterns; do
		case $unit in *'*'* | *@.*) ;; *) set -- "$@" "$unit" ;; esac
	done
	cd /
	if $were_stopped && none_runs "$@"; then
		for unit; do say_unit "$unit" inactive; done
		return
	fi
	# It prints one word for each. `systemctl show` would have systemd compute all their properties, which takes several times as long.
	for state in $(systemctl is-active -- "$@"); do
		[ $# -gt 0 ] && say_unit "$1" "$state" && shift
	done
	[ $# -gt 0 ] && [ -d /run/systemd/system ] && say unread systemctl
}

# none_runs UNIT... goes by the link that systemd keeps for each unit that runs. An old systemd keeps none.
none_runs() {
	[ -d /run/systemd/units ] || return
	for unit; do [ -L "/run/systemd/units/invocation:$unit" ] && return 1; done
	return 0
}

# say_unit UNIT STATE. Nothing starts a unit at boot unless another's folder has an entry for it.
say_unit() {
	enabled=
	case $2 in inactive | failed | unknown)
		for link in /etc/systemd/system/*.*/"$1" /run/systemd/system/*.*/"$1"; do
			[ -L "$link" ] || [ -e "$link" ] || continue
			enabled=$(systemctl show -p UnitFileState -- "$1") || { [ -d /run/systemd/system ] && say unread systemctl; }
			break
		done
		;;
	esac
	say unit "$1" "$2 ${enabled#*=}"
}

# cgroups NAME...
cgroups() {
	for name; do
		cgroup_folders "$name"
		[ -n "$folders" ] && say cgroup "$name"
	done
}

# processes NAMES lists those in the host's own process namespace. Only a shim's arguments are
# read: others' can hold tokens.
processes() {
	running_as "$1"
	shims=
	for hit in $hits; do
		pid=${hit%:*} dir=/proc/${hit%:*}
		[ "$dir/ns/pid" -ef /proc/self/ns/pid ] && read -r name <"$dir/comm" && started "$pid" || continue
		say process "$pid" "$since $name"
		case $name in
		containerd) say program "$pid" "$(readlink "$dir/exe")" ;;
		containerd-shim | conmon) shims="$shims $pid" ;;
		esac
	done
	[ -z "$shims" ] || describe_shims $shims
}
