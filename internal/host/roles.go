package host

import (
	"slices"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/host/docker"
	"github.com/sundown/sundown/spec"
)

// roles returns those that the host shows by RKE's containers, or by a distribution's files.
func (v *decision) roles() (roles []spec.Role) {
	shows := func(service string, markers func(*distro.Distribution) []string) bool {
		return len(v.find(v.expand(markers)...)) > 0 || slices.ContainsFunc(v.containers, func(c docker.Container) bool { return c.Service() == service })
	}
	if shows("etcd", func(d *distro.Distribution) []string { return d.EtcdMarkers }) {
		roles = append(roles, spec.RoleEtcd)
	}
	if shows("kube-apiserver", func(d *distro.Distribution) []string { return d.ControlPlaneMarkers }) {
		roles = append(roles, spec.RoleControlPlane)
	}
	return roles
}
