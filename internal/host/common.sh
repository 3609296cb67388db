# What inventory.sh and remove.sh share.
export LC_ALL=C
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
newline='
'

tools() { PATH=$PATH:$1; }

# started PID sets $since, which tells a process from a later one with its id.
started() {
	read -r stat <"/proc/$1/stat" || return
	set -- ${stat##*) }
	since=${20}
}

# cgroup_folders NAME sets $folders. With cgroup v1, each controller has its own.
cgroup_folders() {
	folders=
	if [ -e /sys/fs/cgroup/cgroup.controllers ]; then set -- "/sys/fs/cgroup/$1"; else set -- /sys/fs/cgroup/*/"$1"; fi
	for folder; do [ -d "$folder" ] && folders="$folders $folder"; done
}
