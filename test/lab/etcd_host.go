package lab

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (at EtcdLayout) member(host string) string { return at.memberPrefix + host + at.memberSuffix }

func (at EtcdLayout) name() string {
	if at.events {
		return "etcd-events"
	}
	return "etcd"
}

func (at EtcdLayout) serverPair() string { return path.Dir(at.ca) + "/server.crt" }

func (at EtcdLayout) pidFile() string { return "/run/" + at.name() + ".pid" }

func (at EtcdLayout) clientPort() int {
	if at.events {
		return 2383
	}
	return 2379
}

func (at EtcdLayout) peerURL(h *Host) string {
	if at.events {
		return "https://" + h.Address + ":2382"
	}
	return "https://" + h.Address + ":2380"
}

// startOnHost configures etcd by variables, which for Kubespray are in the file that its unit names.
func (e *Etcd) startOnHost(h *Host) error {
	at, s := e.layout, h.system.Load()
	var all []string
	for _, peer := range e.hosts {
		all = append(all, at.member(peer.Name)+"="+at.peerURL(peer))
	}
	local := fmt.Sprintf("https://127.0.0.1:%d", at.clientPort())
	advertised := fmt.Sprintf("https://%s:%d", h.Address, at.clientPort())
	listened := advertised + "," + local
	if at.loopbackOnly {
		advertised, listened = local, local
	}
	file, data, token := "/run/"+at.name()+".env", "/run/"+at.name()+"-data", "lab"
	if at.ca == KubesprayEtcd.ca {
		file, data, token = "/etc/"+at.name()+".env", "/var/lib/"+at.name(), "k8s_etcd"
	}
	if at.events {
		token = "k8s_events_etcd"
	}
	settings := []string{
		"DATA_DIR=" + data, "NAME=" + at.member(h.Name), "INITIAL_CLUSTER=" + strings.Join(all, ","), "INITIAL_CLUSTER_TOKEN=" + token,
		"LISTEN_PEER_URLS=" + at.peerURL(h), "INITIAL_ADVERTISE_PEER_URLS=" + at.peerURL(h),
		"LISTEN_CLIENT_URLS=" + listened, "ADVERTISE_CLIENT_URLS=" + advertised,
	}
	for _, side := range []string{"", "PEER_"} {
		cert, key := at.cert, at.key
		if at.loopbackOnly && side == "" {
			cert, key = at.serverPair(), at.serverPair()
		}
		settings = append(settings, side+"CLIENT_CERT_AUTH=true", side+"TRUSTED_CA_FILE="+at.ca, side+"CERT_FILE="+cert, side+"KEY_FILE="+key)
	}
	if err := os.WriteFile(s.path(file), []byte("ETCD_"+strings.Join(settings, "\nETCD_")+"\n"), 0o640); err != nil {
		return err
	}
	return s.startDaemon(fmt.Sprintf(`sh -c 'set -a; . %s; echo $$ >%s; exec %s/etcd' >/run/%s.log 2>&1`, file, at.pidFile(), etcdPrograms, at.name()))
}

// HostEtcd starts an etcd on the hosts themselves, and stores in it the namespace by which the cluster is known.
func (k *Kubernetes) HostEtcd(layout EtcdLayout, hosts ...*Host) *Etcd {
	k.lab.t.Helper()
	e := k.lab.startEtcd(layout, k.lab.NewCA(), hosts)
	system, err := k.Client.CoreV1().Namespaces().Get(context.Background(), metav1.NamespaceSystem, metav1.GetOptions{})
	k.lab.must(err)
	e.Ctl("put /registry/namespaces/kube-system k8s-kube-system-" + string(system.UID))
	return e
}

// WithEvents starts Kubespray's etcd for events beside its main one, and returns it.
func (e *Etcd) WithEvents() *Etcd {
	events := &Etcd{e.layout, e.hosts}
	events.layout.events, events.layout.memberSuffix = true, "-events"
	events.startAll()
	return events
}

// Ctl runs etcdctl on the first host until it succeeds.
func (e *Etcd) Ctl(args string) {
	h := e.hosts[0]
	h.lab.t.Helper()
	h.must(await("etcdctl "+args, func() error {
		_, err := e.ctl(h, args)
		return err
	}))
}
