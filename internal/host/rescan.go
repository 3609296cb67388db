package host

import (
	"slices"

	"github.com/sundown/sundown/internal/host/cri"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// carried holds the costly parts of one scan that the next takes over, and does not ask for again. Each is nil if it is to be asked for.
type carried struct {
	network  remote.Records
	packages remote.Records
	runtimes map[string]cri.Runtime
}

// networkKeys are those of the records that networkCalls make.
var networkKeys = []string{
	"legacy_tables", "backend", "rules", "nft", "ipsets", "unlisted", "ipvs", "ipvsadm", "node_ports", "other_bird", "addresses", "routes", "policies",
	"sysctls", "writable", "sysctl_file", "sysctl_lines",
}

// carry returns what need not be looked at again after removing one rank. A purge still ends with a scan of everything.
func (v *decision) carry(removed rank) (c carried) {
	c.packages = remote.Records{"packaged": v.Records["packaged"]}
	if removed >= rankMounts {
		c.runtimes = v.runtimes
	}
	// The network matters just before its own turn, and just after.
	notItsTurn := slices.ContainsFunc(v.remove, func(it item) bool { return it.rank > removed && it.rank < rankKernel })
	if notItsTurn || removed >= rankFiles || v.pin.Scope != spec.ScopeHost {
		c.network = remote.Records{}
		for _, key := range networkKeys {
			c.network[key] = v.Records[key]
		}
	}
	return c
}

// asksPackages reports whether the scan has to know which files a package owns. Only a purge of files, or a report, does.
func (o scanOptions) asksPackages() bool {
	return o.carried.packages == nil && (o.pin.Scope == spec.ScopeHost || o.forDisplay && !o.stays)
}
