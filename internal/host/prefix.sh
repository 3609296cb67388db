# find_prefixes SECONDS MOUNT... gives the folders that hold both of the trees that RKE puts below its prefix_path.
find_prefixes() {
	seconds=$1
	shift
	# Containers' own files are passed over, and so is the prefix / under another name.
	found=$(timeout -s KILL "$seconds" find "$@" -xdev -maxdepth 8 \( -name overlay2 -o -name 'io.containerd.*' \) -prune -o \
		-path '*/var/lib/kubelet' -prune -print)
	[ $? -lt 124 ] && say prefixes searched
	printf '%s\n' "$found" | while IFS= read -r dir; do
		prefix=${dir%/var/lib/kubelet}
		[ -d "$dir/pods" ] && [ -d "$prefix/etc/kubernetes" ] && [ ! "$dir" -ef /var/lib/kubelet ] && say prefix "$prefix"
	done
}
