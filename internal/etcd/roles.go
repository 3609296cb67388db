package etcd

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
)

// RoleOf reads what part a scanned host has in the control plane of k0s or Kubespray, whose Nodes do not show it.
// It logs in only on a host that has one of the two.
func RoleOf(ctx context.Context, pool remote.Pool, access facts.Access, scanned facts.Host) (role facts.ControlPlaneRole, err error) {
	k0s := slices.Contains(scanned.Layout.Distributions, facts.DistributionK0s)
	kubespray := slices.Contains(scanned.Layout.Distributions, facts.DistributionKubesprayEtcd)
	if !k0s && !kubespray {
		return role, nil
	}
	err = pool.Reuse(ctx, access, scanned.ID.HostKey, func(ctx context.Context, conn remote.Conn) (err error) {
		if k0s {
			role, err = k0sRole(ctx, conn, scanned.Layout)
		}
		if kubespray && err == nil && role.Installer == "" {
			role, err = kubesprayRole(ctx, conn)
		}
		return err
	})
	return role, err
}

func k0sRole(ctx context.Context, conn remote.Conn, layout facts.Layout) (facts.ControlPlaneRole, error) {
	apiServer, peer := dataFolder(facts.ByK0s, layout)+"/pki/server.crt", certificatesOf(facts.ByK0s, layout)
	text, err := readAll(ctx, conn, apiServer, peer.ca, peer.cert)
	if err != nil || text[apiServer] == "" {
		return facts.ControlPlaneRole{}, err
	}
	role := facts.ControlPlaneRole{Installer: facts.ByK0s, ControlPlane: true}
	// A controller that uses kine or an outside etcd has no such certificate. Its one name is the member's peer address.
	if block, _ := pem.Decode([]byte(text[peer.cert])); block != nil {
		role.Etcd, role.EtcdCAs = true, facts.ParseCAs([]byte(text[peer.ca]))
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			role.Addresses = append(lists.Map(cert.IPAddresses, net.IP.String), cert.DNSNames...)
		}
	}
	return role, nil
}

func kubesprayRole(ctx context.Context, conn remote.Conn) (facts.ControlPlaneRole, error) {
	text, err := readAll(ctx, conn, facts.KubesprayEtcdEnv, facts.KubesprayEtcdEventsEnv)
	if err != nil || text[facts.KubesprayEtcdEnv] == "" {
		return facts.ControlPlaneRole{}, err
	}
	role := facts.ControlPlaneRole{Installer: facts.ByKubespray, Etcd: true, Events: text[facts.KubesprayEtcdEventsEnv] != "",
		Addresses: hostsOf(strings.Split(variable(text[facts.KubesprayEtcdEnv], "ETCD_INITIAL_ADVERTISE_PEER_URLS"), ","))}
	ca := kubesprayCertificates(text[facts.KubesprayEtcdEnv]).ca
	text, err = readAll(ctx, conn, ca)
	role.EtcdCAs = facts.ParseCAs([]byte(text[ca]))
	return role, err
}
