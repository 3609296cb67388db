package engine

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"time"

	"github.com/sundown/sundown/internal/files"
)

const serverName = "sundown"

// The certificates are valid whatever the clock says. The end is RFC 5280's
// way to write "no expiry".
var (
	notBefore = time.Unix(0, 0)
	notAfter  = time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC)
)

// keyring is one certificate with its key and its CA, in PEM. The server's
// services and their clients all present it. The CA's own key is never kept.
type keyring struct{ ca, cert, key []byte }

// ensureTLS loads the folder's certificates. It replaces a set that is
// missing, damaged or half written, since nothing stored depends on them.
func ensureTLS(dir folder) (*tls.Config, error) {
	if dir != inMemory {
		if tlsConfig, err := loadTLS(dir); err == nil {
			return tlsConfig, nil
		}
	}
	k, err := newKeyring()
	if err != nil {
		return nil, err
	}
	if dir != inMemory {
		if err := errors.Join(dir.write(caFile, k.ca), dir.write(certFile, k.cert), dir.write(keyFile, k.key)); err != nil {
			return nil, err
		}
	}
	return k.tlsConfig()
}

func loadTLS(dir folder) (*tls.Config, error) {
	ca, caErr := files.Read(dir.path(caFile), files.MaxSmall)
	cert, certErr := files.Read(dir.path(certFile), files.MaxSmall)
	key, keyErr := files.Read(dir.path(keyFile), files.MaxSmall)
	if err := errors.Join(caErr, certErr, keyErr); err != nil {
		return nil, err
	}
	return keyring{ca, cert, key}.tlsConfig()
}

// tlsConfig returns a mutual TLS configuration that suits both ends of a connection.
func (k keyring) tlsConfig() (*tls.Config, error) {
	pair, err := tls.X509KeyPair(k.cert, k.key)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(k.ca)
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: pool, DNSName: serverName}); err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{pair},
		ServerName:   serverName,
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}

func newKeyring() (keyring, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, keyErr); err != nil {
		return keyring{}, err
	}
	ca := &x509.Certificate{
		Subject:   pkix.Name{CommonName: serverName + " CA"},
		NotBefore: notBefore, NotAfter: notAfter,
		KeyUsage: x509.KeyUsageCertSign,
		IsCA:     true, BasicConstraintsValid: true,
	}
	cert := &x509.Certificate{
		Subject:   pkix.Name{CommonName: serverName},
		DNSNames:  []string{serverName},
		NotBefore: notBefore, NotAfter: notAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	caDER, caErr := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	certDER, certErr := x509.CreateCertificate(rand.Reader, cert, ca, key.Public(), caKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	return keyring{
		ca:   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER}),
		cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		key:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
	}, errors.Join(caErr, certErr, keyErr)
}
