# Finds and reads backups, and changes nothing.
IFS=

describe() {
	[ "$(id -u)" = 0 ] && root=1 && say root ''
	for tool in sha256sum stat; do has $tool || say lacks $tool; done
}

with_checksums() { checksums=1; }

# exists PATH is false too for a link that only root may be able to follow.
exists() {
	[ -e "$1" ] && return
	[ -L "$1" ] && [ -z "$root" ] && say closed "$1"
	return 1
}

# look FOLDER PATTERN lists what matches there. A folder that cannot be looked into may hide the one that is asked for.
look() {
	nearest=$1
	until exists "$nearest"; do nearest=${nearest%/*} && nearest=${nearest:-/}; done
	if [ ! -x "$nearest" ] || { [ "$nearest" = "$1" ] && [ ! -r "$1" ]; }; then say closed "$nearest"; fi
	for found in "${1%/}"/$2; do
		exists "$found" || continue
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
			if exists "$entry" && { [ -f "$entry" ] || [ ! -L "$entry" ]; }; then walk "$entry"; fi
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

checksums= root=
