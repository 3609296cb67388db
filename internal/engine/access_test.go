package engine

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/primitives"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

// parts returns what startServer needs, so that a test knows all four ports.
func parts(t *testing.T) (*database, ports, *tls.Config) {
	t.Helper()
	db, err := openDatabase(bounded(t), inMemory)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	ports, err := freePorts(bounded(t), 0)
	require.NoError(t, err)
	tlsConfig, err := ensureTLS(inMemory)
	require.NoError(t, err)
	return db, ports, tlsConfig
}

func checkHealth(t *testing.T, address string, creds credentials.TransportCredentials) codes.Code {
	t.Helper()
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(creds))
	require.NoError(t, err)
	defer conn.Close()
	_, err = health.NewHealthClient(conn).Check(bounded(t), &health.HealthCheckRequest{})
	return status.Code(err)
}

func TestEveryPortAdmitsOnlyTheEnginesCertificate(t *testing.T) {
	db, ports, tlsConfig := parts(t)
	server, err := startServer(db, ports, tlsConfig, newServerLog(inMemory), true)
	require.NoError(t, err)
	defer func() { require.NoError(t, server.Stop()) }()

	// Both clients trust the server, so any refusal is the server's.
	other, err := ensureTLS(inMemory)
	require.NoError(t, err)
	anonymous, foreign := tlsConfig.Clone(), tlsConfig.Clone()
	anonymous.Certificates = nil
	foreign.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &other.Certificates[0], nil }

	require.Len(t, ports, 4)
	for service, port := range ports {
		address := loopbackAddress(port)
		require.Equal(t, codes.OK, checkHealth(t, address, credentials.NewTLS(tlsConfig)), service)
		require.Equal(t, codes.Unavailable, checkHealth(t, address, insecure.NewCredentials()), "%s, plaintext", service)
		require.Equal(t, codes.Unavailable, checkHealth(t, address, credentials.NewTLS(anonymous)), "%s, no certificate", service)
		require.Equal(t, codes.Unavailable, checkHealth(t, address, credentials.NewTLS(foreign)), "%s, another CA", service)
	}
}

func TestEndpointFilesAdmitAClientAcrossRestarts(t *testing.T) {
	dir := privateDir(t)
	first := open(t, Options{Dir: dir})
	endpoint := first.Endpoint()
	pair, err := tls.LoadX509KeyPair(endpoint.CertFile, endpoint.KeyFile)
	require.NoError(t, err)
	require.Equal(t, 9999, pair.Leaf.NotAfter.Year())
	ca, err := os.ReadFile(endpoint.CAFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(ca))
	require.NoError(t, first.Close())

	address := netip.MustParseAddrPort(endpoint.Address)
	require.True(t, address.Addr().IsLoopback())
	require.Equal(t, endpoint, open(t, Options{Dir: dir, Port: int(address.Port())}).Endpoint())
	creds := credentials.NewTLS(&tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, ServerName: endpoint.ServerName})
	require.Equal(t, codes.OK, checkHealth(t, endpoint.Address, creds))
}

func TestFolderAndFilesArePrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	dir := privateDir(t)
	require.NoError(t, os.Mkdir(dir, 0o755))
	open(t, Options{Dir: dir})

	files, err := filepath.Glob(dir + "/*")
	require.NoError(t, err)
	require.Subset(t, files, []string{dir + "/temporal.db-wal", dir + "/key.pem", dir + "/engine.log"})
	for _, file := range files {
		require.Equal(t, os.FileMode(0o600), mode(t, file), file)
	}
	require.Equal(t, os.FileMode(0o700), mode(t, dir))
}

func mode(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}

func TestFolderThatOthersControlIsRefused(t *testing.T) {
	dir := t.TempDir()
	require.ErrorContains(t, makePrivate(dir, os.Geteuid()+1), "belongs to user")

	require.NoError(t, os.Chmod(dir, 0o777))
	_, err := Open(bounded(t), Options{Dir: dir})
	require.ErrorContains(t, err, "writable by other users")
	require.NoFileExists(t, folder(dir).path(keyFile))
}

func TestPortInUseIsAnError(t *testing.T) {
	taken, err := net.Listen("tcp", loopbackAddress(0))
	require.NoError(t, err)
	defer taken.Close()
	dir := privateDir(t)
	_, err = Open(bounded(t), Options{Dir: dir, Port: taken.Addr().(*net.TCPAddr).Port})
	require.ErrorIs(t, err, syscall.EADDRINUSE)
	require.True(t, open(t, Options{Dir: dir}).Holder(), "the failed Open kept the lock")
}

func TestPortTakenAtTheLastMomentIsAnError(t *testing.T) {
	for _, service := range []primitives.ServiceName{primitives.FrontendService, primitives.HistoryService, primitives.MatchingService} {
		db, ports, tlsConfig := parts(t)
		taken, err := net.Listen("tcp", loopbackAddress(ports[service]))
		require.NoError(t, err)
		_, err = startServer(db, ports, tlsConfig, newServerLog(inMemory), false)
		require.ErrorContains(t, err, "address already in use", service)
		require.NoError(t, taken.Close())
	}
}

func TestTracingVariablesDoNotMakeTheServerCallOut(t *testing.T) {
	collector, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	require.NoError(t, err)
	defer collector.Close()
	t.Setenv("OTEL_TRACES_EXPORTER", "otlp")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://"+collector.Addr().String())
	e := open(t, Options{})
	stop := work(t, e)
	runJob(t, e)
	stop()
	require.NoError(t, e.Close()) // which would flush the traces

	require.NoError(t, collector.SetDeadline(time.Now().Add(100*time.Millisecond)))
	_, err = collector.Accept()
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
}
