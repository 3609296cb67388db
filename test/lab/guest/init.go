package guest

import (
	"net/netip"
	"time"
)

// Under emulation these probes fail healthy programs, and each costs them more time.
const (
	withoutProbes = `[{"op": "remove", "path": "/spec/containers/0/livenessProbe"}, {"op": "remove", "path": "/spec/containers/0/startupProbe"}]`
	patches       = "/root/patches"
)

// InitCluster runs kubeadm init in a guest from StartLarge, which makes it a Ready node that also takes pods. That takes minutes.
func InitCluster(g *Guest, options ClusterOptions) *Cluster {
	c := newCluster(g.lab, options)
	c.t.Helper()
	for _, pod := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
		g.WriteFile(patches+"/"+pod+"+json.json", withoutProbes, 0o644)
	}
	endpoint := netip.AddrPortFrom(netip.MustParseAddr(g.Address), 6443)
	g.WriteFile("/root/kubeadm.yaml", c.render(config{Node: g.Name, Endpoint: endpoint, Patches: patches}), 0o644)

	// The API server gives up on a start that takes too long, so its clients come only once it is ready.
	g.Run(c.prepareNode() + "for phase in 'certs all' 'kubeconfig all' 'etcd local' 'control-plane apiserver' kubelet-start; do\n" +
		"kubeadm init phase $phase --config /root/kubeadm.yaml\ndone")
	c.connect(g.lab.WriteFile(c.dir+"/admin.conf", g.Run("cat /etc/kubernetes/super-admin.conf")))
	c.awaitOn(g, "the API server", func() error {
		time.Sleep(5 * time.Second)
		return c.ready()
	})
	g.Run("kubeadm init --config /root/kubeadm.yaml --skip-phases preflight,certs,kubeconfig,etcd,control-plane/apiserver,kubelet-start,addon/coredns\n" +
		"rm -r /root/kubeadm.yaml " + patches)
	c.awaitNode(g)
	return c
}
