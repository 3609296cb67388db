# Undoes what a node did to the kernel, with the helpers of remove.sh.

# remove_cgroup NAME. The kubelet makes a slice's folders itself, for the controllers that systemd does not manage.
remove_cgroup() {
	case $1 in *.slice) try "$1" systemctl stop -- "$1" ;; esac
	cgroup_folders "$1"
	# Controllers can share a folder, and so only the next scan tells whether this worked.
	[ -z "$folders" ] || find $folders -depth -type d -exec rmdir {} +
}

# set_sysctl FILE VALUE
set_sysctl() { printf '%s\n' "$2" >"$1"; }
