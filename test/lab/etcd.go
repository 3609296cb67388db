package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sundown/sundown/test/lab/tools"
)

// An EtcdLayout is where an installer puts etcd on a host.
type EtcdLayout struct {
	// container is empty for an etcd that runs on the host itself.
	container, memberPrefix, memberSuffix string
	ca, cert, key                         string
	labels                                map[string]string
	// data is etcd's folder in the container.
	data string
	// events is set for Kubespray's second etcd, which has other ports.
	events bool
	// loopbackOnly is set if clients can reach only the member of their own host.
	loopbackOnly bool
}

// The layouts of each installer.
var (
	RKEEtcd = EtcdLayout{
		container: "etcd", memberPrefix: "etcd-", labels: map[string]string{rkeLabel: "etcd"}, data: "/var/lib/rancher/etcd",
		ca: "/etc/kubernetes/ssl/kube-ca.pem", cert: "/etc/kubernetes/ssl/kube-etcd.pem", key: "/etc/kubernetes/ssl/kube-etcd-key.pem",
	}
	KubeadmEtcd = EtcdLayout{
		container: "stacked-etcd", data: "/var/lib/etcd",
		ca:   "/etc/kubernetes/pki/etcd/ca.crt",
		cert: "/etc/kubernetes/pki/etcd/healthcheck-client.crt", key: "/etc/kubernetes/pki/etcd/healthcheck-client.key",
	}
	// KubeadmEtcdOnHost is for a host that has no Docker to run it in.
	KubeadmEtcdOnHost = EtcdLayout{ca: KubeadmEtcd.ca, cert: KubeadmEtcd.cert, key: KubeadmEtcd.key}
	K0sEtcd           = EtcdLayout{
		loopbackOnly: true,
		ca:           "/var/lib/k0s/pki/etcd/ca.crt", cert: "/var/lib/k0s/pki/etcd/peer.crt", key: "/var/lib/k0s/pki/etcd/peer.key",
	}
	K3sEtcd = EtcdLayout{
		memberSuffix: "-5f0c2a1b", ca: "/var/lib/rancher/k3s/server/tls/etcd/server-ca.crt",
		cert: "/var/lib/rancher/k3s/server/tls/etcd/client.crt", key: "/var/lib/rancher/k3s/server/tls/etcd/client.key",
	}
	KubesprayEtcd = EtcdLayout{
		memberPrefix: "etcd-", ca: "/etc/ssl/etcd/ssl/ca.pem", cert: "/etc/ssl/etcd/ssl/member-host.pem", key: "/etc/ssl/etcd/ssl/member-host-key.pem",
	}
)

const etcdPrograms = "/run/etcd"

// Etcd is a real etcd with a member on each of its hosts. No API server uses it.
type Etcd struct {
	layout EtcdLayout
	hosts  []*Host
}

// Etcd starts a member on each host, and returns when they have a quorum.
func (l *Lab) Etcd(layout EtcdLayout, hosts ...*Host) *Etcd {
	l.t.Helper()
	return l.startEtcd(layout, l.ca, hosts)
}

// Etcd gives the hosts every role, and a member each, as RKE would.
func (k *Kubernetes) Etcd(hosts ...*Host) *Etcd {
	k.lab.t.Helper()
	const roles = `{"metadata":{"labels":{"node-role.kubernetes.io/etcd":"true","node-role.kubernetes.io/controlplane":"true"}}}`
	for _, h := range hosts {
		_, err := k.Client.CoreV1().Nodes().Patch(context.Background(), h.Name, types.MergePatchType, []byte(roles), metav1.PatchOptions{})
		h.must(err)
	}
	return k.lab.startEtcd(RKEEtcd, k.CA, hosts)
}

func (l *Lab) startEtcd(layout EtcdLayout, ca *CA, hosts []*Host) *Etcd {
	l.t.Helper()
	e := &Etcd{layout, hosts}
	programs := filepath.Dir(tools.Need(l.t, tools.Etcd))
	for _, h := range hosts {
		cert, key := l.issue(ca, "kube-etcd", h.Address)
		s := h.system.Load()
		if layout.loopbackOnly {
			// Clients are served with one certificate, and peers with another that has only the member's address.
			h.must(os.MkdirAll(s.path(filepath.Dir(layout.ca)), 0o755))
			h.must(os.WriteFile(s.path(layout.serverPair()), []byte(cert+key), 0o600))
			cert, key = l.issueOnlyFor(ca, h.Address, nil, h.Address)
		}
		h.must(errors.Join(os.MkdirAll(s.path(filepath.Dir(layout.ca)), 0o755), os.RemoveAll(s.path(etcdPrograms))))
		h.must(errors.Join(
			os.CopyFS(s.path(etcdPrograms), os.DirFS(programs)),
			os.WriteFile(s.path(layout.ca), []byte(ca.PEM), 0o600),
			os.WriteFile(s.path(layout.cert), []byte(cert), 0o600),
			os.WriteFile(s.path(layout.key), []byte(key), 0o600)))
	}
	e.startAll()
	return e
}

func (e *Etcd) startAll() {
	l := e.hosts[0].lab
	l.t.Helper()
	l.must(each(e.hosts, e.start))
	l.must(each(e.hosts, func(h *Host) error {
		return await("etcd", func() error {
			_, err := e.ctl(h, "endpoint health")
			return err
		})
	}))
}

func (e *Etcd) start(h *Host) error {
	ctx, at := context.Background(), e.layout
	if at.container == "" {
		return e.startOnHost(h)
	}
	var all []string
	for _, peer := range e.hosts {
		all = append(all, fmt.Sprintf("%s%s=http://%s:2380", at.memberPrefix, peer.Name, peer.Address))
	}
	created, err := h.docker.ContainerCreate(ctx, &container.Config{
		Image: idleImage, Labels: at.labels,
		Env: []string{
			"ETCDCTL_API=3", "ETCDCTL_ENDPOINTS=https://127.0.0.1:2379",
			"ETCDCTL_CACERT=" + at.ca, "ETCDCTL_CERT=" + at.cert, "ETCDCTL_KEY=" + at.key,
		},
		Entrypoint: []string{"/usr/local/bin/etcd"},
		Cmd: []string{
			"--name=" + at.memberPrefix + h.Name, "--data-dir=" + at.data, "--initial-cluster=" + strings.Join(all, ","),
			"--listen-peer-urls=http://0.0.0.0:2380", "--initial-advertise-peer-urls=http://" + h.Address + ":2380",
			"--listen-client-urls=https://0.0.0.0:2379", "--advertise-client-urls=https://" + h.Address + ":2379",
			"--client-cert-auth", "--trusted-ca-file=" + at.ca, "--cert-file=" + at.cert, "--key-file=" + at.key,
		},
	}, &container.HostConfig{
		NetworkMode: "host", LogConfig: container.LogConfig{Type: "none"},
		Binds: []string{etcdPrograms + ":/usr/local/bin:ro", "/etc/kubernetes:/etc/kubernetes"},
	}, nil, nil, at.container)
	if err != nil {
		return err
	}
	return h.docker.ContainerStart(ctx, created.ID, container.StartOptions{})
}

// ctl runs etcdctl on the host itself, beside the container.
func (e *Etcd) ctl(h *Host, args string) (string, error) {
	return h.system.Load().run(fmt.Sprintf("%s/etcdctl --endpoints=https://127.0.0.1:%d --cacert=%s --cert=%s --key=%s %s",
		etcdPrograms, e.layout.clientPort(), e.layout.ca, e.layout.cert, e.layout.key, args), "")
}

// Stop kills the host's member, which stays in the list.
func (e *Etcd) Stop(h *Host) {
	h.lab.t.Helper()
	if e.layout.container == "" {
		h.Run("kill -9 $(<" + e.layout.pidFile() + ")")
		return
	}
	h.must(h.docker.ContainerKill(context.Background(), e.layout.container, "KILL"))
}

// Members returns the sorted names of the hosts whose members the first host
// lists. It fails the test unless etcd takes a write, which needs a quorum.
func (e *Etcd) Members() []string {
	h := e.hosts[0]
	h.lab.t.Helper()
	h.must(await("etcd to take a write", func() error {
		_, err := e.ctl(h, "put lab alive")
		return err
	}))
	members, err := e.members()
	h.must(err)
	return sortedNames(members, func(m etcdMember) string {
		// A member has no name until it has started.
		return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(m.Name, e.layout.memberPrefix), e.layout.memberSuffix), "unstarted")
	})
}

type etcdMember struct {
	ID   uint64
	Name string
}

func (e *Etcd) members() ([]etcdMember, error) {
	out, err := e.ctl(e.hosts[0], "member list --write-out=json")
	if err != nil {
		return nil, err
	}
	var list struct{ Members []etcdMember }
	err = json.Unmarshal([]byte(out), &list)
	return list.Members, err
}

// Remove takes out the member of the host with that name, if it has one, as Rancher would.
func (e *Etcd) Remove(name string) error {
	members, err := e.members()
	if i := slices.IndexFunc(members, func(m etcdMember) bool { return m.Name == e.layout.member(name) }); i >= 0 {
		_, err = e.ctl(e.hosts[0], fmt.Sprintf("member remove %x", members[i].ID))
	}
	return err
}
