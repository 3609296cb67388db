# What survey.sh and remove.sh share. Sundown appends calls to their functions, with quoted arguments.
export LC_ALL=C
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
newline='
'

# say KEY NAME [VALUE] writes one record. No path can hold the NUL that ends each field.
say() { printf '%s\0%s\0%s\0' "$1" "$2" "$3"; }

has() { command -v "$1" >/dev/null; }

tools() { PATH=$PATH:$1; }

# listens SOCKET. A dead containerd leaves its socket behind, and ctr would wait on that.
listens() {
	[ -S "$1" ] && grep ' 00010000 ' /proc/net/unix | {
		while read -r _ _ _ _ _ _ _ bound; do [ "$bound" -ef "$1" ] && exit 0; done
		exit 1
	}
}

# started PID sets $since, which tells a process from a later one with its id.
started() {
	read -r stat <"/proc/$1/stat" || return
	set -- ${stat##*) }
	since=${20}
}
