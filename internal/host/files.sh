# Lists and reads a host's files, and changes nothing.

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
