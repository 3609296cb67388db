package host

import (
	"fmt"
	"slices"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/spec"
)

const ownEtcd = "the host has an etcd that is not shown to be the cluster's"

// kubesprayMembers returns the etcds that Kubespray configured on the host.
func (s inventory) kubesprayMembers() (members []distro.KubesprayMember) {
	for _, env := range distro.KubesprayEtcd.Markers {
		if member, ok := distro.KubesprayMemberIn(s.Records["text"][env]); ok {
			members = append(members, member)
		}
	}
	return members
}

// otherEtcdUnits returns the files of etcd.service, unless Kubespray's overrides them. The symlink that masks a unit is none.
func (s inventory) otherEtcdUnits() []string {
	if len(s.kubesprayMembers()) > 0 && distro.IsKubesprayUnit(s.Records["text"][distro.EtcdUnits[0]]) {
		return nil
	}
	return lists.Filter(s.find(distro.EtcdUnits...), func(unit string) bool { return s.target(unit) != "/dev/null" })
}

// hasKubesprayEtcd is false where Kubespray's variables were left behind, and etcd.service is now another's.
func (s inventory) hasKubesprayEtcd() bool {
	masked := s.target(distro.EtcdUnits[0]) == "/dev/null"
	return len(s.kubesprayMembers()) > 0 && (masked || len(s.otherEtcdUnits()) == 0)
}

// otherEtcds returns the etcd processes that no distribution started.
func (s inventory) otherEtcds() []process {
	return lists.Filter(s.processes(), func(p process) bool {
		return p.name == distro.EtcdProgram && !slices.ContainsFunc(distro.All, func(d *distro.Distribution) bool { return slices.Contains(s.supervisedBy(d), p) })
	})
}

// hasOwnEtcd reports whether an etcd that is not the cluster's runs, or is installed.
func (s inventory) hasOwnEtcd() bool { return len(s.otherEtcds())+len(s.otherEtcdUnits()) > 0 }

// clusterUsedEtcdFolder reports whether the member in etcd's usual folder is shown to be the cluster's. The files
// that show it are deleted after the member.
func (v *decision) clusterUsedEtcdFolder() bool {
	if slices.Contains(v.present, distro.KubesprayEtcd) && slices.Contains(v.settings.Values(distro.KubesprayEtcd, distro.EtcdVariable), distro.EtcdFolder) {
		return true
	}
	moved := len(v.settings.Values(distro.Kubeadm, distro.EtcdVariable)) > 1
	return len(v.find(distro.EtcdManifest)) > 0 && !moved || len(v.find(distro.RKEEtcdCertificates)) > 0 && len(v.otherEtcds()) == 0
}

// keepOwnEtcdsFiles notes them also where nothing of a cluster's is near, so that a host with an etcd never looks empty.
func (v *fileDecision) keepOwnEtcdsFiles(roots []string) {
	if !v.hasOwnEtcd() {
		// An etcd can also run in a container, or be stopped under another unit's name.
		if member := distro.EtcdFolder + "/member"; len(v.find(member)) > 0 && withinAny(member, roots) && !v.clusterUsedEtcdFolder() {
			const reason = "etcd's data, which is not shown to be the cluster's"
			v.keptFolders[distro.EtcdFolder] = reason
			v.keepPath(member, reason)
		}
		return
	}
	if len(v.find(distro.EtcdFolder)) > 0 {
		v.keptFolders[distro.EtcdFolder] = ownEtcd
	}
	if !v.clusterUsedEtcdFolder() {
		for _, entry := range v.entries(distro.EtcdFolder) {
			v.keepPath(entry, ownEtcd)
		}
	}
	if slices.Contains(roots, distro.KubesprayEtcdFolder) && !slices.Contains(v.present, distro.KubesprayEtcd) {
		v.keepPath(distro.KubesprayEtcdFolder, ownEtcd)
	}
}

// isKubesprayEtcd reports whether the container is one that Kubespray's etcd.service or etcd-events.service starts.
func (v *decision) isKubesprayEtcd(c docker.Container) bool {
	return slices.Contains(v.present, distro.KubesprayEtcd) && slices.ContainsFunc(v.kubesprayMembers(), func(m distro.KubesprayMember) bool {
		return c.Name == m.Name && c.MountsAt(m.DataDir)
	})
}

// decideEtcd removes the containers of Kubespray's etcd, and reports an etcd that stays.
func (v *decision) decideEtcd() {
	v.checkEtcdIdentity()
	for _, c := range lists.Filter(v.containers, v.isKubesprayEtcd) {
		// Only the host's files show whose it is, and only root can read those. Kubespray's units use Docker's client too.
		it := newItem(spec.ItemContainer, c.Name, rankPrograms, "try", c.Name, "docker", "rm", "--force", "--volumes", c.ID)
		it.id = c.ID
		v.remove = append(v.remove, it)
		v.keep = slices.DeleteFunc(v.keep, func(kept item) bool { return kept.Kind == spec.ItemContainer && kept.Name == c.Name })
	}
	var units []string
	if !slices.Contains(v.present, distro.KubesprayEtcd) {
		units = v.liveUnits(distro.KubesprayEtcd)
	}
	for _, unit := range units {
		v.keep = append(v.keep, keptItem(spec.ItemUnit, unit, ownEtcd))
	}
	if len(units) == 0 && len(v.otherEtcds()) > 0 {
		v.keep = append(v.keep, keptItem(spec.ItemProcess, distro.EtcdProgram, ownEtcd))
	}
}

// etcdCAs are those of the etcd that Kubespray made the host a member or a client of.
func (s inventory) etcdCAs() facts.CAs {
	return facts.ParseCAs([]byte(s.Records["text"][distro.KubesprayEtcdCA]))
}

// checkEtcdIdentity refuses an etcd that preflight did not see. A host with nothing else has no CA of Kubernetes to pin.
func (v *decision) checkEtcdIdentity() {
	pinned := v.pin.Layout
	if v.pin.ID == (facts.HostID{}) || !slices.Contains(v.present, distro.KubesprayEtcd) {
		return
	}
	if !slices.Contains(pinned.Distributions, distro.KubesprayEtcd.Name) || v.etcdCAs().Contradict(pinned.EtcdCAs) {
		v.refuse(spec.Problem{
			Code:    spec.CodeWrongCluster,
			Message: fmt.Sprintf("%s on this host is not the one that the plan saw", distro.KubesprayEtcd.Name),
			Fix:     fixHostChanged,
		})
	}
}

// etcdState says whether the host has Kubespray's etcd, and whether a cluster could be using it.
func (v *decision) etcdState() facts.EtcdState {
	switch {
	case !slices.Contains(v.present, distro.KubesprayEtcd):
		return ""
	case v.active(distro.KubesprayEtcd) || len(v.supervisedBy(distro.KubesprayEtcd)) > 0:
		return facts.EtcdRuns
	}
	return facts.EtcdStopped
}
