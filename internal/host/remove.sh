# Removes things from a host, as root. Each function checks its own target, and may be called again.

# try NAME COMMAND... If the connection is gone, writing the record ends the script.
try() {
	name=$1
	shift
	if output=$("$@" 2>&1); then say tried "$name"; else say failed "$name" "$output"; fi
}

# Disabled first, so that a host that goes down in between does not start it again.
stop_unit() {
	try "$1" systemctl disable -- "$1"
	try "$1" systemctl stop -- "$1"
	systemctl reset-failed -- "$1" >/dev/null
}

# end_process PID SINCE
end_process() { started "$1" && [ "$since" = "$2" ] && kill -KILL "$1"; }

# unmount SECONDS PATH [PARENT]. Never forced or lazy: both can lose writes, and hide that a volume is in use.
# A PARENT is cut off from its peers first, or the unmount would spread to the folder that it is a copy of.
unmount() {
	if [ -n "$3" ] && ! timeout -s KILL "$1" mount --no-canonicalize --make-private "$3" >/dev/null; then
		say failed "$2" "the mount above it cannot be made private"
		return
	fi
	timeout -s KILL "$1" umount -c "$2" >/dev/null
	case $? in
	0) say tried "$2" ;;
	124 | 137) say hung "$2"; finish ;;
	*) say failed "$2" "it is busy" ;;
	esac
}

# restore_rules BACKEND RULES changes one table at once, and only as the rules say.
restore_rules() { printf '%s' "$2" | "$1-restore" --noflush; }

# enter PATH goes to its folder, unless a symlink leads there.
enter() {
	folder=${1%/*}
	cd -P "$folder/" && [ "$PWD" = "${folder:-/}" ]
}

# unless_mounted PATH ESCAPED COMMAND runs the command on the path, unless the mount table has anything at or below it.
# Comparing devices would not do: a bind mount can have the same one.
unless_mounted() {
	if ! enter "$1"; then say failed "$1" "its folder is gone, or behind a symlink"; return; fi
	[ -e "./${1##*/}" ] || [ -L "./${1##*/}" ] || return
	if ! points=$(cut -d' ' -f5 /proc/self/mountinfo) || [ -z "$points" ]; then say failed "$1" "the mount table cannot be read"; return; fi
	case $newline$points$newline in
	*"$newline$2$newline"* | *"$newline$2/"*) say failed "$1" "something is mounted in it" ;;
	*) try "$1" "$3" "./${1##*/}" ;;
	esac
}

delete() { rm -rf "$1"; }

# delete_files PATH... deletes, with one process, those of one folder's entries that are files or empty folders. It enters none
# of them, so it cannot reach into a mount. Whatever it leaves is for unless_mounted.
delete_files() {
	enter "$1" || return
	for entry; do shift && set -- "$@" "./${entry##*/}"; done
	rm -df "$@"
}

# set_aside moves a file to a folder beside its own, and replaces nothing there.
set_aside() {
	aside=$PWD.disabled
	if [ -L "$aside" ]; then echo "$aside is a symlink"; return 1; fi
	mkdir -p -m 700 "$aside" || return
	to=$aside/${1#./}
	while [ -e "$to" ] || [ -L "$to" ]; do to=$to~; done
	mv "$1" "$to"
}

# delete_all_but_ca leaves the folders and the CA files, by which a later attempt still knows the cluster.
delete_all_but_ca() { find "$1" -xdev ! -type d ! -name '*ca.crt' ! -name kube-ca.pem -exec rm -f {} +; }

rmdir_if_empty() {
	enter "$1" || return
	set -- "./${1##*/}" "./${1##*/}"/*
	[ "$2" = "$1/*" ] && rmdir "$1"
}

reload_units() { has systemctl && systemctl daemon-reload >/dev/null; }

# Half of Cilium's links and rules can cut the host off, so the network's commands outlive the connection.
ignore_hangup() { trap '' HUP PIPE; }
