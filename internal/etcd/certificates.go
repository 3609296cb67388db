package etcd

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"path"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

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
