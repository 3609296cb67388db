package etcd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

// RoleOf reads what part a scanned host has in the control plane of k0s or Kubespray, whose Nodes do not show it.
// It logs in only on a host that has one of the two.
func RoleOf(ctx context.Context, pool remote.Pool, access facts.Access, scanned facts.Host) (role facts.Role, err error) {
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

func k0sRole(ctx context.Context, conn remote.Conn, layout facts.Layout) (facts.Role, error) {
	apiServer, peer := dataFolder(facts.ByK0s, layout)+"/pki/server.crt", certificatesOf(facts.ByK0s, layout)
	text, err := readAll(ctx, conn, apiServer, peer.ca, peer.cert)
	if err != nil || text[apiServer] == "" {
		return facts.Role{}, err
	}
	role := facts.Role{Installer: facts.ByK0s, ControlPlane: true}
	// A controller that uses kine or an outside etcd has no such certificate. Its one name is the member's peer address.
	if block, _ := pem.Decode([]byte(text[peer.cert])); block != nil {
		role.Etcd, role.EtcdCAs = true, facts.ParseCAs([]byte(text[peer.ca]))
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			role.Addresses = append(lists.Map(cert.IPAddresses, net.IP.String), cert.DNSNames...)
		}
	}
	return role, nil
}

func kubesprayRole(ctx context.Context, conn remote.Conn) (facts.Role, error) {
	text, err := readAll(ctx, conn, facts.KubesprayEtcdEnv, facts.KubesprayEtcdEventsEnv)
	if err != nil || text[facts.KubesprayEtcdEnv] == "" {
		return facts.Role{}, err
	}
	role := facts.Role{Installer: facts.ByKubespray, Etcd: true, Events: text[facts.KubesprayEtcdEventsEnv] != "",
		Addresses: hostsOf(strings.Split(variable(text[facts.KubesprayEtcdEnv], "ETCD_INITIAL_ADVERTISE_PEER_URLS"), ","))}
	ca := kubesprayCertificates(text[facts.KubesprayEtcdEnv]).ca
	text, err = readAll(ctx, conn, ca)
	role.EtcdCAs = facts.ParseCAs([]byte(text[ca]))
	return role, err
}

// certificates are the files with which a member's host is a client of etcd.
type certificates struct{ ca, cert, key string }

func certificatesOf(installer facts.Installer, layout facts.Layout) certificates {
	in := func(dir, ca, name string) certificates {
		return certificates{path.Join(dir, ca), path.Join(dir, name+".crt"), path.Join(dir, name+".key")}
	}
	switch installer {
	case facts.ByK0s:
		// The peer port takes only a certificate that names the address which the request comes from.
		return in(dataFolder(installer, layout)+"/pki/etcd", "ca.crt", "peer")
	case facts.ByK3s, facts.ByRKE2:
		return in(dataFolder(installer, layout)+"/server/tls/etcd", "server-ca.crt", "client")
	default:
		return in("/etc/kubernetes/pki/etcd", "ca.crt", "healthcheck-client")
	}
}

func kubesprayCertificates(env string) certificates {
	return certificates{variable(env, "ETCD_TRUSTED_CA_FILE"), variable(env, "ETCD_CERT_FILE"), variable(env, "ETCD_KEY_FILE")}
}

// dataFolder is that of k0s, K3s or RKE2.
func dataFolder(installer facts.Installer, layout facts.Layout) string {
	for _, set := range slices.Backward(layout.Settings) {
		if strings.EqualFold(set.Distribution, string(installer)) && set.Variable == facts.DataVariable {
			return set.Value
		}
	}
	if installer == facts.ByK0s {
		return "/var/lib/k0s"
	}
	return "/var/lib/rancher/" + string(installer)
}

// variable returns the last value that an environment file gives to the name.
func variable(env, name string) (value string) {
	for line := range strings.Lines(string(files.Text([]byte(env)))) {
		if key, text, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
			value = strings.Trim(strings.TrimSpace(text), `"'`)
		}
	}
	return value
}

// clientTLS reads the host's client certificate. Its key stays in memory.
func clientTLS(ctx context.Context, conn remote.Conn, installer facts.Installer, layout facts.Layout) (*tls.Config, error) {
	at := certificatesOf(installer, layout)
	if installer == facts.ByKubespray {
		text, _, err := read(ctx, conn, facts.KubesprayEtcdEnv)
		if err != nil {
			return nil, err
		}
		if at = kubesprayCertificates(text[facts.KubesprayEtcdEnv]); at.cert == "" {
			return nil, unreadable(conn, facts.KubesprayEtcdEnv)
		}
	}
	text, _, err := read(ctx, conn, at.ca, at.cert, at.key)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(text[at.cert]), []byte(text[at.key]))
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM([]byte(text[at.ca])) {
		return nil, unreadable(conn, path.Dir(at.cert))
	}
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{pair}}, nil
}

func unreadable(conn remote.Conn, where string) error {
	return spec.Problem{
		Code:    spec.CodeEtcdFailed,
		Message: fmt.Sprintf("user %s cannot read etcd's certificates from %s", conn.Info().User, where),
		Fix: "log in as root, or allow sudo without a password; if etcd runs on other hosts, list them under nodes; " +
			"or take out the node's member, if it has one, with etcdctl member remove, and pass --skip etcd",
	}
}

// read returns the text of each file. That of a missing one is empty, and so, without root, may be that of another.
func read(ctx context.Context, conn remote.Conn, paths ...string) (text map[string]string, root bool, err error) {
	const functions = `read_files() {
	if [ "$(id -u)" = 0 ]; then say root ''; elif sudo -n cat /dev/null; then say root ''; sudo='sudo -n'; fi
	for file; do say text "$file" "$($sudo cat -- "$file")"; done
}
sudo=`
	answer, err := remote.Query(ctx, conn, remote.Script(functions, append(remote.Call{"read_files"}, paths...)))
	return answer["text"], answer.Has("root", ""), err
}

// readAll is read for where a file's absence decides something.
func readAll(ctx context.Context, conn remote.Conn, paths ...string) (map[string]string, error) {
	text, root, err := read(ctx, conn, paths...)
	if err == nil && !root {
		err = spec.Problem{Code: spec.CodeRootRequired,
			Message: fmt.Sprintf("user %s cannot read %s, which shows whether this host is part of the control plane", conn.Info().User, paths[0]),
			Fix:     "log in as root, or allow sudo without a password"}
	}
	return text, err
}
