package host

import (
	"context"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/remote"
)

// Resolve returns the addresses that a name has on the pinned host, or nothing if it has none or the host cannot tell.
func Resolve(ctx context.Context, pool remote.Pool, access facts.Access, pin facts.Pin, name string) (addresses []string) {
	const resolve = `resolve() { getent ahosts -- "$1" | while read -r address _; do say address "$address"; done; }`
	_ = pool.Reuse(ctx, access, pin.ID.HostKey, func(ctx context.Context, conn remote.Conn) error {
		answer, err := remote.Query(ctx, conn, remote.Script(resolve, remote.Call{"resolve", name}))
		addresses = answer.Names("address")
		return err
	})
	return addresses
}
