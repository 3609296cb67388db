# Finds the processes that a distribution started, and changes nothing.

# say_supervised DISTRIBUTION DIR NAME describes the process at DIR, unless it is inside a container.
say_supervised() {
	[ "$2/ns/pid" -ef /proc/self/ns/pid ] && started "${2#/proc/}" && say "supervised by $1" "${2#/proc/}" "$since $3"
}

# started_from DISTRIBUTION FOLDER NAMES finds those with one of the names, whose program is in the folder.
started_from() {
	[ -d "$2" ] || return
	running_as "$3"
	for hit in $hits; do
		dir=/proc/${hit%:*} name=${hit#*:}
		for program in "$2/$name"*; do
			[ "$dir/exe" -ef "$program" ] && say_supervised "$1" "$dir" "$name"
		done
	done
}

# etcds_with_token DISTRIBUTION FILE TOKEN... finds those that were started with one of the tokens, if the file exists.
etcds_with_token() {
	[ -e "$2" ] || return
	distribution=$1 lines=
	shift 2
	for token; do lines=$lines${lines:+$newline}ETCD_INITIAL_CLUSTER_TOKEN=$token; done
	running_as etcd
	for hit in $hits; do
		dir=/proc/${hit%:*}
		tr '\000' '\n' <"$dir/environ" | grep -qxF -e "$lines" && say_supervised "$distribution" "$dir" etcd
	done
}
