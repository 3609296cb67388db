package distro

// The reasons for keeping what a cluster can be restored from. A live database is not among them: its copy would be torn.
const (
	etcdSnapshots     = "etcd snapshots"
	etcdBackups       = "etcd's backups"
	etcdBeforeUpgrade = "etcd's data from before an upgrade"
	k0sBackups        = "k0s's backups"
	serverToken       = "no snapshot can be restored without it"
)

// Backups returns where any distribution has its snapshots, whose paths may end in a glob pattern, and its tokens.
func Backups(s Settings) (snapshots, tokens []string) {
	for _, k := range KeptPaths(s) {
		switch k.Reason {
		case etcdSnapshots, etcdBackups, etcdBeforeUpgrade, k0sBackups:
			snapshots = append(snapshots, k.Path)
		case serverToken:
			tokens = append(tokens, k.Path)
		}
	}
	return snapshots, tokens
}
