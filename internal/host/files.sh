# Lists and reads a host's files, and changes nothing.

seen=

# list_path PATH says whether it exists, where it really is, and what a folder holds. It adds them all to $seen.
list_path() {
	if is_remote "$1"; then say path "$1" "$1"; say remote "$1"; return; fi
	[ -e "$1" ] || [ -L "$1" ] || return
	seen=$seen$1$newline
	[ -L "$1" ] && say symlink "$1" "$(readlink "$1")"
	if cd -P "$1"; then
		say path "$1" "$PWD"
		[ -r . ] && say listed "$1"
		for pattern in '*' '.[!.]*' '..?*'; do list_entries "$1"/$pattern; done
	elif cd -P "${1%/*}/"; then
		say path "$1" "${PWD%/}/${1##*/}"
	fi
	cd /
}

# list_entries PATH... takes what a pattern expands to, which is the pattern itself if nothing matches.
list_entries() {
	case $#/${1##*/} in '1/*' | '1/.[!.]*' | '1/..?*') [ -e "$1" ] || return ;; esac
	say_each entry "$@"
	IFS=$newline
	seen=$seen"$*"$newline
	unset IFS
}

# packages PARTS gives the paths that a package owns, of those that contain one of the lines of PARTS.
packages() {
	seen_any "$1" || return
	# dpkg-query would read the same lists, and takes many times as long.
	if [ -s /var/lib/dpkg/status ]; then
		owned=$(cd /var/lib/dpkg/info && set -- "$1" *.list && { [ ! -e "$2" ] || grep -hF -e "$@"; [ $? -le 1 ]; }) || say unasked dpkg
		say packaged dpkg "$owned"
	fi
	if has rpm && { [ -d /var/lib/rpm ] || [ -d /usr/lib/sysimage/rpm ]; }; then
		# Its status only counts the paths that no package owns, so a failure shows in its messages alone.
		owned=$(
			IFS=$newline && set -f
			timeout -s KILL 20 rpm -qf --qf '[%{FILENAMES}\n]' -- / $seen 2>&1
			[ $? = 137 ] && echo 'error: rpmdb is locked'
		)
		case $owned in *'error: rpmdb'* | *'error: cannot open Packages'*) say unasked rpm ;; esac
		say packaged rpm "$(printf '%s\n' "$owned" | grep -F -e "$1")"
	fi
}

# seen_any PARTS tells whether a path that was listed contains one of the lines of PARTS.
seen_any() {
	IFS=$newline && set -f
	set -- $1
	unset IFS && set +f
	for part; do
		case $seen in *"$part"*) return 0 ;; esac
	done
	return 1
}

# read_files FOLDER PATTERN gives the text of files.
read_files() {
	for file in "$1"/$2; do
		[ -f "$file" ] && [ -r "$file" ] || continue
		if read_short_text <"$file"; then
			say text "$file" "$text"
		else
			printf 'text\0%s\0' "$file"
			head -c 1048576 "$file" | tr -d '\000'
			printf '\0'
		fi
	done
}

# read_short_text sets $text, with no process. It gives up where two would be quicker, since a shell reads byte by byte.
read_short_text() {
	text=
	while IFS= read -r line; do
		text=$text$line$newline
		[ ${#text} -lt 8192 ] || return
	done
	text=$text$line
	[ ${#text} -lt 8192 ]
}

# measure FOLDER PATTERN gives sizes in KiB, of what can be counted within a few seconds.
measure() {
	for file in "$1"/$2; do
		if is_remote "$file" || [ ! -e "$file" ]; then continue; fi
		size=$(timeout -s KILL 5 du -skH "$file") && say size "$file" "${size%%[!0-9]*}" &
	done
}
