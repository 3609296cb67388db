# Finds container runtimes and their shims, and changes nothing.

# describe_shim PID. A containerd shim's working folder is its container's bundle.
describe_shim() {
	say shim "$1" "$(tr '\000' '\n' <"/proc/$1/cmdline")"
	grep -q io.kubernetes.cri.container-type "/proc/$1/cwd/config.json"
	[ $? = 1 ] && say nopod "$1"
}

# runtime SOCKET
runtime() { listens "$1" && say runtime "$1"; }
