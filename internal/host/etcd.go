package host

import (
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
)

const ownEtcd = "the host has an etcd of its own"

// hasOwnEtcd reports whether an etcd that is not the cluster's runs, or is installed. The symlink that masks a unit installs none.
func (v *decision) hasOwnEtcd() bool {
	return v.runs(distro.EtcdProgram) || slices.ContainsFunc(v.find(distro.EtcdUnits...), func(unit string) bool { return v.target(unit) != "/dev/null" })
}

// clusterUsedEtcdFolder reports whether the member in etcd's usual folder is shown to be the cluster's. The files
// that show it are deleted after the member.
func (v *decision) clusterUsedEtcdFolder() bool {
	moved := slices.ContainsFunc(v.settings, func(set facts.Setting) bool {
		return set.Distribution == distro.Kubeadm.Name && set.Variable == distro.EtcdVariable
	})
	return len(v.find(distro.EtcdManifest)) > 0 && !moved || len(v.find(distro.RKEEtcdCertificates)) > 0 && !v.runs(distro.EtcdProgram)
}
