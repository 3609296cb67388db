// Package fakerancher is a stand-in for a Rancher server: the parts of the v3
// and v1 APIs that Sundown and terraform-provider-rancher2 use, the proxy to
// each cluster, and the ways in which the real one fails. It needs no root.
package fakerancher

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	// URL is https://ADDRESS:PORT.
	URL string
	// CA is the server's private CA, as PEM.
	CA []byte
	// Token is the API token. It is a secret.
	Token string
	// ScopedToken is scoped to a cluster, so the management API refuses it.
	ScopedToken string

	http    *http.Server
	handler atomic.Pointer[http.Handler]

	mu       sync.Mutex
	clusters []*Cluster // gone ones too, oldest first
	faults   Faults
	cleanUp  *bool // the feature flag's value
	failures []Failure
	writes   []string
}

// Start serves on a TCP address such as 127.0.0.1:0. The server begins with only the cluster "local".
func Start(address string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	return Serve(listener)
}

// Serve is Start for a TCP listener that the caller opened, as in another network namespace.
func Serve(listener net.Listener) (*Server, error) {
	certificate, err := selfSigned(listener.Addr().(*net.TCPAddr).IP)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &Server{
		URL:         "https://" + listener.Addr().String(),
		CA:          pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		Token:       "token-" + random(5) + ":" + random(26),
		ScopedToken: "token-" + random(5) + ":" + random(26),
	}
	s.AddCluster(Spec{Name: "local", Kind: local})
	s.handler.Store(new(s.routes()))
	s.http = &http.Server{
		Handler:   http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}},
		ErrorLog:  log.New(io.Discard, "", 0), // tests fail handshakes on purpose
	}
	go func() { _ = s.http.ServeTLS(listener, "", "") }()
	return s, nil
}

// Intercept sends every request through middleware, those for the proxy too.
func (s *Server) Intercept(middleware func(rancher http.Handler) http.Handler) {
	s.handler.Store(new(middleware(s.routes())))
}

// Close stops the server and drops its connections.
func (s *Server) Close() error { return s.http.Close() }

// Writes lists every authenticated request that was not a GET, as "METHOD URI",
// whether or not it succeeded. Requests through the proxy are left out.
func (s *Server) Writes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}

func selfSigned(ip net.IP) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "rancher-" + random(5)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:                  true,
		BasicConstraintsValid: true,
		IPAddresses:           []net.IP{ip},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// random returns up to 26 lower-case letters and digits.
func random(n int) string { return strings.ToLower(rand.Text()[:n]) }
