package etcd

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// role reads the host's role as if its scan had found that distribution.
func (w *world) role(t *testing.T, i int, distribution string) facts.ControlPlaneRole {
	p := w.peers[i]
	role, err := RoleOf(t.Context(), w.access.Pool, p.Access, facts.Host{ID: p.Pin.ID, Layout: facts.Layout{Distributions: []string{distribution}}})
	require.NoError(t, err)
	return role
}

func k0sRoles(t *testing.T, w *world) {
	assert.Zero(t, w.role(t, 0, "k0s"), "a worker has no API server")
	w.hosts[0].Run("echo certificate >/var/lib/k0s/pki/server.crt")
	role := w.role(t, 0, "k0s")
	assert.True(t, role.ControlPlane && role.Etcd)
	assert.Equal(t, []string{w.hosts[0].Address}, role.Addresses)
}

func kubesprayRolesAndEvents(t *testing.T, w *world) {
	ctx, events := t.Context(), w.etcd.WithEvents()
	w.hosts[1].Run(`sed -i 's/=\(.*\)/="\1"\r/' /etc/etcd.env`)
	role := w.role(t, 1, "Kubespray's etcd")
	assert.Len(t, role.EtcdCAs, 1)
	assert.Equal(t, facts.ControlPlaneRole{Installer: facts.ByKubespray, Etcd: true, Events: true, Addresses: []string{w.hosts[1].Address}, EtcdCAs: role.EtcdCAs}, role)

	w.etcd.Ctl("put /registry/namespaces/kube-system k8s-uid-1")
	_, ofAnother := OfKubespray(w.access, w.peers[:1], "uid-2")
	_, err := Leave(ctx, ofAnother, w.node(2), 0, func(string) {})
	_ = requireProblem(t, err, spec.CodeWrongCluster)

	_, own := OfKubespray(w.access, w.peers[1:2], "uid-1")
	_, err = Leave(ctx, own, w.node(2), time.Minute, func(string) {})
	require.NoError(t, err)
	assert.Equal(t, []string{"node1", "node2"}, events.Members())
	assert.Equal(t, []string{"node1", "node2", "node3"}, w.etcd.Members())
}
