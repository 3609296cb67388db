package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// A CA is a cluster's certificate authority, by which a host shows where it belongs.
type CA struct {
	PEM string

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// NewCA returns the CA of another cluster.
func (l *Lab) NewCA() *CA {
	l.t.Helper()
	ca := &CA{key: l.newKey(), cert: &x509.Certificate{
		Subject: pkix.Name{CommonName: "kube-ca"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	ca.PEM = l.sign(ca, ca.cert, ca.key)
	return ca
}

// issue returns a certificate and its key, good for a client and for a server in the lab.
func (l *Lab) issue(ca *CA, name string, addresses ...string) (cert, key string) {
	l.t.Helper()
	return l.issueOnlyFor(ca, name, []string{"localhost", "kubernetes"}, append(addresses, gateway, "127.0.0.1")...)
}

// issueOnlyFor is issue for exactly these names and addresses.
func (l *Lab) issueOnlyFor(ca *CA, name string, names []string, addresses ...string) (cert, key string) {
	l.t.Helper()
	private := l.newKey()
	der, err := x509.MarshalECPrivateKey(private)
	l.must(err)
	key = string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
	l.keepSecretKey(key)
	var ips []net.IP
	for _, address := range addresses {
		ips = append(ips, net.ParseIP(address))
	}
	return l.sign(ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		DNSNames:    names,
		IPAddresses: ips,
	}, private), key
}

func (l *Lab) newKey() *ecdsa.PrivateKey {
	l.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	l.must(err)
	return key
}

func (l *Lab) sign(ca *CA, cert *x509.Certificate, key *ecdsa.PrivateKey) string {
	l.t.Helper()
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, cert, ca.cert, key.Public(), ca.key)
	l.must(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}
