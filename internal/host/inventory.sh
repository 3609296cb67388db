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

mounts() {
	table=$(cat /proc/self/mountinfo)
	say mounts '' "$table"
	remote=$newline$(printf '%s\n' "$table" | grep -E ' - (nfs|cifs|smb|ceph|fuse|gluster|lustre|9p)' | cut -d' ' -f5)$newline
}

is_remote() { case $remote in *"$newline$1$newline"*) return 0 ;; esac; return 1; }

user=$(id -u)
if_root() { [ "$user" = 0 ] && "$@"; }

check_as_root() {
	say root ''
	for tool in cut find ip timeout umount; do has $tool || say lacks $tool; done
	grep -lx rancher /proc/[0-9]*/comm | while read -r file; do
		grep -q -e --http-listen-port "${file%/comm}/cmdline" && say rancher ''
	done
}

# units PATTERN... asks systemd once for all of them. It answers in order, with an empty line after each but the last.
units() {
	has systemctl || return
	patterns=$* && set --
	cd /etc/systemd/system
	for unit in $patterns; do
		case $unit in *'*'* | *@.*) ;; *) set -- "$@" "$unit" ;; esac
	done
	cd /
	states=$(systemctl show -p ActiveState -p UnitFileState -- "$@") || { [ -d /run/systemd/system ] && say unread systemctl; return; }
	while read -r line; do
		case $line in
		ActiveState=*) active=${line#*=} ;;
		UnitFileState=*) enabled=${line#*=} ;;
		'') say unit "$1" "$active $enabled" && shift && active= enabled= ;;
		esac
	done <<-END
		$states

	END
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
	for file in $(grep -lxE "$1" /proc/[0-9]*/comm); do
		dir=${file%/comm} pid=${file#/proc/} && pid=${pid%/comm}
		[ "$dir/ns/pid" -ef /proc/self/ns/pid ] && read -r name <"$file" && started "$pid" || continue
		say process "$pid" "$since $name"
		case $name in
		containerd) say program "$pid" "$(readlink "$dir/exe")" ;;
		containerd-shim | conmon) describe_shim "$pid" ;;
		esac
	done
}
