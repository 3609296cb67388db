package distro

import "slices"

// The reasons for keeping what a cluster can be restored from. A live database is not among them: its copy would be torn.
const (
	etcdSnapshots     = "etcd snapshots"
	etcdBackups       = "etcd's backups"
	etcdBeforeUpgrade = "etcd's data from before an upgrade"
	k0sBackups        = "k0s's backups"
	serverToken       = "no snapshot can be restored without it"
)

// Backups returns where any distribution has its snapshots and tokens. A path may end in a glob pattern.
func Backups(s Settings) (paths []string) {
	for _, k := range KeptPaths(s) {
		if slices.Contains([]string{etcdSnapshots, etcdBackups, etcdBeforeUpgrade, k0sBackups, serverToken}, k.Reason) {
			paths = append(paths, k.Path)
		}
	}
	return paths
}
