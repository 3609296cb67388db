package lab

import (
	"errors"
	"fmt"
	"net/http"
	"os"
)

// hookHostEnv names process 1 of the host in which a worker's hooks run.
const hookHostEnv = "SUNDOWN_LAB_HOOK_HOST"

// hookShell is the sh that a test's commands find first. Only a live host that stands in its own root has /run/booted.
const hookShell = `#!/bin/sh
[ -n "$SUNDOWN_HOOK_ID" ] || exec /bin/sh "$@"
if [ -n "$%[1]s" ] && [ -e "/proc/$%[1]s/root/run/booted" ]; then
	exec nsenter --target "$%[1]s" --all --root --wd env %[2]s /bin/sh "$@"
fi
echo "the lab runs no hook outside a host: give the command the variable from Host.TakeHooks" >&2
exit 1
`

// guardHooks keeps the machine from running a hook with `on: worker`, which would run wherever sundown does.
func guardHooks() error {
	const dir = "/run/hook-shell"
	return errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(dir+"/sh", fmt.Appendf(nil, hookShell, hookHostEnv, hostPath), 0o755),
		os.Setenv("PATH", dir+":"+os.Getenv("PATH")))
}

// TakeHooks returns a variable with which a command runs its worker's hooks in this host, as root and in /.
func (h *Host) TakeHooks() string {
	return fmt.Sprintf("%s=%d", hookHostEnv, h.system.Load().init.pid())
}

// ServeToHosts serves HTTP where the lab's hosts can reach it, and returns the URL. Loopback is each host's own.
func (l *Lab) ServeToHosts(handler http.Handler) string {
	l.t.Helper()
	return l.serveAt(gateway, handler)
}
