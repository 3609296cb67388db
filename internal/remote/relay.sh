# relay SOCKET ESCAPED joins this shell's input and output to a unix socket, with whichever program the host has for that.
relay() {
	if has perl; then
		say relay ''
		# AF_UNIX and SOCK_STREAM are both 1. The module that names them takes ten times as long to load as perl itself.
		exec perl -e '
			socket(S, 1, 1, 0) && connect(S, pack("S a108", 1, $ARGV[0])) or exit;
			if (fork) { syswrite(STDOUT, $_) while sysread(S, $_, 65536); exit }
			close STDOUT;
			syswrite(S, $_) while sysread(STDIN, $_, 65536);
			shutdown(S, 2)' -- "$1"
	fi
	for python in python3 /usr/libexec/platform-python; do
		has $python || continue
		say relay ''
		exec $python -I -S -c '
import os, socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect(sys.argv[1])
if os.fork():
    for data in iter(lambda: s.recv(65536), b""): os.write(1, data)
else:
    os.close(1)
    for data in iter(lambda: os.read(0, 65536), b""): s.sendall(data)
    s.shutdown(socket.SHUT_RDWR)' "$1"
	done
	if has socat; then
		say relay ''
		exec socat - "UNIX-CONNECT:$2"
	fi
	say lacks ''
	exit
}
