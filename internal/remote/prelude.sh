# Every script begins with this. Sundown appends its functions, and calls to them with quoted arguments.
exec 2>/dev/null
PATH=$PATH:/usr/sbin:/sbin:/usr/bin:/bin
cd /

# say KEY NAME [VALUE] writes one record. No path can hold the NUL that ends each field.
say() { printf '%s\0%s\0%s\0' "$1" "$2" "$3"; }

has() { command -v "$1" >/dev/null; }

is_root() {
	while read -r _field _ _effective _; do [ "$_field" = Uid: ] && break; done </proc/self/status
	[ "$_field $_effective" = 'Uid: 0' ]
}

# as_root SCRIPT runs another script as root. Its records join those of this one.
as_root() { if is_root; then printf %s "$1" | sh; else printf %s "$1" | sudo -n sh; fi; }

# listens SOCKET tells a live socket from one that a dead daemon left. The flags 00010000 mark a listener.
listens() {
	[ -S "$1" ] && grep ' 00010000 ' /proc/net/unix | {
		while read -r _ _ _ _ _ _ _ bound; do [ "$bound" -ef "$1" ] && exit 0; done
		exit 1
	}
}
