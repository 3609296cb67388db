package host

import (
	"context"
	"slices"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// carried holds the costly parts of one scan that the next takes over, and does not ask for again. Its zero value asks for all.
// The host's identity, processes, mounts and files are never carried.
type carried struct {
	// after is the rank whose removal the next scan follows.
	after    rank
	network  remote.Records
	packages remote.Records
	runtimes map[string]cri.Runtime
	// unitsStopped lets the scan do without systemctl, for as long as no unit shows a sign of life.
	unitsStopped bool
	// search is only a question, which a new login would otherwise have to work out again.
	search *dockerSearch
}

// networkKeys are those of the records that networkCalls and `links` make.
var networkKeys = []string{
	"links", "legacy_tables", "backend", "rules", "nft", "ipsets", "unlisted", "ipvs", "ipvsadm", "node_ports", "other_bird", "addresses", "routes",
	"policies", "sysctls", "writable", "sysctl_file", "sysctl_lines",
}

// carry returns what need not be looked at again after removing one rank. A purge still ends with a scan of everything.
func (v *decision) carry(removed rank) carried {
	c := carried{after: removed, packages: remote.Records{"packaged": v.Records["packaged"]}, search: v.search}
	comesBefore := func(later rank) bool {
		return slices.ContainsFunc(v.remove, func(it item) bool { return it.rank > removed && it.rank < later })
	}
	// Only systemd knows of a unit that waits for its next restart, and no file may go under one.
	c.unitsStopped = removed > rankPrograms && (comesBefore(rankFiles) || removed >= rankFiles)
	if removed >= rankMounts {
		c.runtimes = v.runtimes
	}
	// The network matters just before its own turn, and just after.
	if comesBefore(rankKernel) || removed >= rankFiles || v.pin.Scope != spec.ScopeHost {
		c.network = remote.Records{}
		for _, key := range networkKeys {
			c.network[key] = v.Records[key]
		}
	}
	return c
}

// rescan is scanPinned for a scan that may carry something over. It looks at everything after all if the host has not gone as
// the removal should have left it, so that nothing is removed on old evidence.
func rescan(ctx context.Context, conn remote.Conn, options scanOptions) (*decision, error) {
	v, err := scanPinned(ctx, conn, options)
	if err != nil || !options.carried.isOutdatedBy(v) {
		return v, err
	}
	options.carried = carried{}
	return scanPinned(ctx, conn, options)
}

// isOutdatedBy reports whether something of an earlier rank is back, or the network's turn has come sooner than expected.
func (c carried) isOutdatedBy(v *decision) bool {
	if len(v.remove) == 0 {
		return false
	}
	next := v.remove[0].rank
	return next < c.after || c.network != nil && c.after < rankKernel && next >= rankKernel
}

// asksPackages reports whether the scan has to know which files a package owns. Only a purge of files, or a report, does.
func (o scanOptions) asksPackages() bool {
	return o.carried.packages == nil && (o.pin.Scope == spec.ScopeHost || o.forDisplay && !o.stays)
}
