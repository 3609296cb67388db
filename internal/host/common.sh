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
