# Reads what any account can see of a host, and changes nothing.

# describe_system PATH... also says which of the paths exist.
describe_system() {
	for file in /etc/machine-id /var/lib/dbus/machine-id; do
		[ -s $file ] && { read -r id <$file; say machine '' "$id"; break; }
	done
	read -r name </proc/sys/kernel/hostname
	say hostname '' "$name"
	say ips '' "$(ip -o addr show scope global)"
	for prefix in '' /opt/rke /mnt/sda1/rke; do
		file=$prefix/etc/kubernetes/ssl/kube-ca.pem
		[ -r $file ] && { say ca '' "$(cat $file)"; break; }
	done
	for file; do [ -e "$file" ] && say exists "$file"; done
	say connection '' "$SSH_CONNECTION"
	[ -r /proc/1/comm ] && say procfs ''

	# No process's arguments are printed, since they can hold tokens. A second NSpid shows a process inside
	# a container, such as a kind node, which is not the host's. The name is read only once, because a child
	# of dockerd changes its name a moment later. A process that has ended meanwhile does not count.
	grep -xE 'kubelet|kubelite|k0s|k3s|k3s-server|k3s-agent|rke2|rancher|dockerd' /proc/[0-9]*/comm /dev/null | while IFS=: read -r file name; do
		if [ "$name" = rancher ]; then
			grep -q -e --http-listen-port "${file%/comm}/cmdline" && say rancher ''
		else
			grep -qE '^(NSpid:.*[0-9][[:space:]]+[0-9]|State:.*zombie)' "${file%/comm}/status"
			[ $? = 1 ] && say runs "$name"
		fi
	done
}

# run_inventory SCRIPT NEEDS_ROOT EVEN_WITHOUT_ROOT HINT... A failed sudo is logged as an
# incident, so it is tried only if root is known to be needed, or one of the hints exists.
run_inventory() {
	script=$1 needs_root=$2 even_without_root=$3
	shift 3
	for hint; do [ -e "$hint" ] && needs_root=true; done
	if $needs_root; then as_root "$script"; elif $even_without_root; then printf %s "$script" | sh; fi
}
