# Finds a host's Docker daemons and reads what they have stored. It connects to none, since that could start it.

# describe_docker SOCKET follows find_programs.
describe_docker() {
	[ -S "$1" ] && [ -w "$1" ] || check_socket "$1"
	[ -S /var/run/docker.sock ] && say docker usual-socket
	has_dockerd && say docker dockerd
	if [ -z "$dockerds" ] && [ "$1" -ef /var/run/docker.sock ] && [ "$(systemctl is-active -- docker.socket)" = active ]; then
		[ "$(systemctl is-active -- docker.service)" = active ] || say docker dormant
	fi
	for file in /etc/systemd/system/*docker*.service; do
		case ${file##*/} in docker.service | snap.* | cri-docker*) ;; *) [ -f "$file" ] && grep -q /dockerd "$file" && say dockerunit "$file" ;; esac
	done
}

# find_data_roots PATTERN... says which exist, and where each really is.
find_data_roots() {
	for dir in $*; do
		[ -d "$dir" ] || continue
		if cd -P "$dir"; then say dataroot "$dir" "$PWD"; else say dataroot "$dir" "$dir"; fi
	done
	cd /
}

# The rest is for root.

# read_docker_config PATTERN
read_docker_config() {
	for file in "${1%/*}"/${1##*/}; do
		[ -f "$file" ] || continue
		text=
		while IFS= read -r line || [ -n "$line" ]; do text="$text$line
"; done <"$file"
		say dockerconfig "$file" "$text"
	done
}

# read_docker_configs PATTERN... is for patterns without a space, and with a wildcard anywhere.
read_docker_configs() { for config in $*; do [ -f "$config" ] && read_docker_config "$config"; done; }

# describe_daemons gives the database that each dockerd has open, which shows its data root however that was set.
describe_daemons() {
	say docker searched
	find_programs dockerd
	for dir in $dockerds; do say dockerfiles "${dir#/proc/}" "$(ls -l "$dir/fd" | grep /volumes/metadata.db)"; done
}

# read_store FOLDER EXCEPT gives the containers and volumes in a data root. With userns-remap they are one level down.
read_store() {
	for dir in "$1" "$1"/[0-9]*.[0-9]*; do
		[ -d "$dir/containers" ] || continue
		say hasstore "$1"
		[ "$dir" -ef "$2" ] && continue
		# In one place, so that a root that has two names is counted once.
		cd -P "$dir" || { say unreadstore "$1"; continue; }
		stored=
		for file in containers/*/config.v2.json; do
			[ -e "$file" ] || continue
			# A running daemon may remove one meanwhile.
			stored=$(cat containers/*/config.v2.json) || stored=$(cat containers/*/config.v2.json) || say unreadstore "$1"
			break
		done
		say store "$PWD" "$stored"
		for file in volumes/*/; do
			file=${file#volumes/}
			[ -d "volumes/$file" ] && say storedvolume "${file%/}"
		done
		cd /
	done
}
