# Finds and reads backups, and changes nothing.
IFS=

describe() {
	[ "$(id -u)" = 0 ] && say root ''
	for tool in sha256sum stat; do has $tool || say lacks $tool; done
}

with_checksums() { checksums=1; }

# look FOLDER PATTERN lists what matches there. A folder that cannot be looked into may hide the one that is asked for.
look() {
	nearest=$1
	while [ ! -e "$nearest" ]; do nearest=${nearest%/*} && nearest=${nearest:-/}; done
	if [ ! -x "$nearest" ] || { [ "$nearest" = "$1" ] && [ ! -r "$1" ]; }; then say closed "$nearest"; fi
	for found in "${1%/}"/$2; do
		[ -e "$found" ] || continue
		# What a file server holds outlasts the machine.
		case $(stat -f -c %T -- "$found") in nfs* | cifs | smb* | ceph) continue ;; esac
		say found "$found"
		walk "$found"
	done
}

walk() {
	if [ ! -r "$1" ] || { [ -d "$1" ] && [ ! -x "$1" ]; }; then
		say closed "$1"
	elif [ -d "$1" ]; then
		for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
			# A link to a folder can lead anywhere, or round in a circle.
			if [ -f "$entry" ] || { [ -d "$entry" ] && [ ! -L "$entry" ]; }; then walk "$entry"; fi
		done
	elif [ -f "$1" ]; then
		say size "$1" "$(stat -L -c %s -- "$1")"
		[ -z "$checksums" ] || say checksum "$1" "$(sha256sum <"$1")"
	fi
}

# send MARKER FILE
send() {
	printf '%s\0' "$1"
	cat -- "$2"
}

checksums=
