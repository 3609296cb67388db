# Finds container runtimes and their shims, and changes nothing.

# describe_shims PID... gives their arguments, and says which are known to hold no pod. A containerd shim's working
# folder is its container's bundle.
describe_shims() {
	cmdlines= bundles=
	for pid; do cmdlines="$cmdlines /proc/$pid/cmdline" bundles="$bundles /proc/$pid/cwd/config.json"; done
	# Each argument becomes a line that begins with its file's name. BusyBox's grep may lack -z.
	lines=$(grep -zH '' $cmdlines | tr '\n\000' ' \n')
	[ -n "$lines" ] || lines=$(for file in $cmdlines; do tr '\n\000' ' \n' <"$file" | sed "s|^|$file:|"; done)
	say shims '' "$lines"
	for file in $(grep -L io.kubernetes.cri.container-type $bundles); do
		pid=${file#/proc/}
		say nopod "${pid%%/*}"
	done
}

# runtime SOCKET
runtime() { listens "$1" && say runtime "$1"; }
