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

# list_path PATH says whether it exists, where it really is, and what a folder holds.
list_path() {
	if is_remote "$1"; then say path "$1" "$1"; say remote "$1"; return; fi
	[ -e "$1" ] || [ -L "$1" ] || return
	[ -L "$1" ] && say symlink "$1" "$(readlink "$1")"
	if cd -P "$1"; then
		say path "$1" "$PWD"
		[ -r . ] && say listed "$1"
		for entry in * .[!.]* ..?*; do
			case $entry in '*' | '.[!.]*' | '..?*') ;; *) say entry "$1/$entry" ;; esac
		done
	elif cd -P "${1%/*}/"; then
		say path "$1" "${PWD%/}/${1##*/}"
	fi
	cd /
}

# read_files FOLDER PATTERN gives the text of files.
read_files() {
	for file in "$1"/$2; do
		[ -f "$file" ] && [ -r "$file" ] && { printf 'text\0%s\0' "$file"; head -c 1048576 "$file" | tr -d '\000'; printf '\0'; }
	done
}

# measure FOLDER PATTERN gives sizes in KiB, of what can be counted within a few seconds.
measure() {
	for file in "$1"/$2; do
		if is_remote "$file" || [ ! -e "$file" ]; then continue; fi
		size=$(timeout -s KILL 5 du -skH "$file") && say size "$file" "${size%%[!0-9]*}" &
	done
}

links() {
	has ip && record links ip ip -o -d link show
	[ -d /run/netns ] && list_path /run/netns
}

user=$(id -u)
if_root() { [ "$user" = 0 ] && "$@"; }

check_as_root() {
	say root ''
	for tool in cut find ip timeout umount; do has $tool || say lacks $tool; done
	grep -lx rancher /proc/[0-9]*/comm | while read -r file; do
		grep -q -e --http-listen-port "${file%/comm}/cmdline" && say rancher ''
	done
}

# units PATTERN
units() {
	has systemctl || return
	for file in /etc/systemd/system/$1; do
		unit=${file##*/}
		case $unit in *'*'*) ;; *) say unit "$unit" "$(systemctl is-active -- "$unit") $(systemctl is-enabled -- "$unit")" ;; esac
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
		containerd-shim) describe_shim "$pid" ;;
		esac
	done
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
