// Package engine runs the real Temporal server inside this process, on SQLite.
//
// An engine lives in one private folder. The process that holds the folder's
// lock (the holder) runs the server; any other attaches to it as a client. Every
// port is on loopback and demands the certificate kept in that folder.
package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/sundown/sundown/internal/poll"
)

// Namespace is the Temporal namespace that an engine serves.
const Namespace = "default"

// Options configure Open. Lasting and Port have no effect on a process that attaches.
type Options struct {
	// Dir holds the database, lock, certificates, address and log.
	// When it is empty, everything stays in memory and no file is written.
	Dir string
	// Lasting also runs the server's worker service, without which Schedules
	// never fire. It adds about a second to Close.
	Lasting bool
	// Port is the frontend's port; 0 takes any free one.
	Port int
	// AttachOnly makes Open return ErrNotHeld instead of starting a server.
	AttachOnly bool
	// Client is the base of Engine.Client's options. The engine sets the
	// address, namespace and TLS, and its own log where Logger is nil.
	Client client.Options
}

// Endpoint is what another program, such as the temporal CLI, needs to connect.
// An engine in memory has no files, so nothing else can connect to it.
type Endpoint struct {
	Address    string
	CAFile     string
	CertFile   string
	KeyFile    string
	ServerName string
}

// Engine is a connection to a Temporal server and, in the holder, the server itself.
type Engine struct {
	// Client is closed by Close.
	Client client.Client

	dir     folder
	log     *serverLog
	address string
	holder  holder           // the process that this one attached to
	conn    *grpc.ClientConn // for the services that Client does not expose
	gone    chan struct{}

	cleanups []func() error
	closing  sync.Once
	closeErr error
}

// Open takes the lock of o.Dir and starts the server there. If another process
// holds the lock, Open attaches to that one's server instead, waiting while it
// starts and taking over if it leaves. A holder that does not answer is a
// *HeldError. The context bounds Open only, not the engine's life.
func Open(ctx context.Context, o Options) (*Engine, error) {
	if o.AttachOnly && !Exists(o.Dir) {
		return nil, ErrNotHeld
	}
	dir, err := openFolder(o.Dir)
	if err != nil {
		return nil, err
	}
	e := &Engine{dir: dir, log: newServerLog(dir)}
	e.onClose(e.log.Close)
	if dir == inMemory {
		err = e.serve(ctx, o)
	} else {
		err = e.holdOrAttach(ctx, o)
	}
	if err != nil && !errors.Is(err, ErrNotHeld) {
		// SQLite has several ways to report a full disk, and one of them reads like damage.
		err = cmp.Or(dir.checkDiskSpace(), err)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Holder reports whether this process runs the server. Only then may it run workers.
func (e *Engine) Holder() bool { return e.gone == nil }

// HeldBy describes the process whose server this engine attached to.
func (e *Engine) HeldBy() string { return e.holder.process() }

// Gone is closed once the holder has died or begun to shut down, or this engine
// is closed. The caller should then Close, and may Open again. It is nil in the holder.
func (e *Engine) Gone() <-chan struct{} { return e.gone }

// Endpoint says how to reach the server. The files stay the same across restarts.
func (e *Engine) Endpoint() Endpoint {
	endpoint := Endpoint{Address: e.address, ServerName: serverName}
	if e.dir != inMemory {
		endpoint.CAFile, endpoint.CertFile, endpoint.KeyFile = e.dir.path(caFile), e.dir.path(certFile), e.dir.path(keyFile)
	}
	return endpoint
}

// Close closes Client and, in the holder, stops the server and releases the
// lock. Stop workers first. Further calls return the first one's result.
func (e *Engine) Close() error {
	e.closing.Do(func() {
		for _, cleanup := range slices.Backward(e.cleanups) {
			e.closeErr = errors.Join(e.closeErr, cleanup())
		}
	})
	return e.closeErr
}

func (e *Engine) onClose(cleanup func() error) { e.cleanups = append(e.cleanups, cleanup) }

// serve starts the server and connects to it.
func (e *Engine) serve(ctx context.Context, o Options) error {
	if !o.Lasting {
		paceCollector()
		// A worker's heartbeats are for a list of workers, which nobody reads during one command.
		o.Client.WorkerHeartbeatInterval = -1
	}
	tlsConfig, err := ensureTLS(e.dir)
	if err != nil {
		return fmt.Errorf("create the engine's certificates: %w", err)
	}
	db, err := openDatabase(ctx, e.dir)
	if err != nil {
		return err
	}
	e.onClose(db.Close)
	ports, err := freePorts(ctx, o.Port)
	if err != nil {
		return err
	}
	server, err := startServer(db, ports, tlsConfig, e.log, o.Lasting)
	if err != nil {
		return fmt.Errorf("start the embedded Temporal server: %w", err)
	}
	e.onClose(server.Stop)

	e.address = ports.frontend()
	if e.conn, err = dial(e.address, tlsConfig); err != nil {
		return err
	}
	e.onClose(e.conn.Close)
	// On a busy machine the frontend listens for a while before it serves.
	_, stopped := poll.Until(ctx, time.Minute, func() (bool, error) {
		err = e.connect(ctx, o.Client, tlsConfig)
		_, starting := errors.AsType[*serviceerror.Unavailable](err)
		return !starting, nil
	})
	if err = cmp.Or(stopped, err); err != nil {
		return fmt.Errorf("connect to the embedded Temporal server: %w", err)
	}
	return nil
}

// connect sets Client.
func (e *Engine) connect(ctx context.Context, o client.Options, tlsConfig *tls.Config) error {
	o.HostPort, o.Namespace, o.ConnectionOptions.TLS = e.address, Namespace, tlsConfig
	// On loopback, compressing saves nothing and costs both ends.
	o.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	o.PayloadLimits.PayloadSizeWarning = maxPayload
	if o.Logger == nil {
		o.Logger = log.NewSdkLogger(e.log.logger)
	}
	c, err := client.DialContext(ctx, o)
	if err != nil {
		return err
	}
	e.Client = c
	e.onClose(func() error { c.Close(); return nil })
	return nil
}

func dial(address string, tlsConfig *tls.Config) (*grpc.ClientConn, error) {
	// A run's mutable state, which Recover reads, can pass gRPC's default of 4 MiB.
	const maxReply = 128 << 20
	return grpc.NewClient(address,
		grpc.WithTransportCredentials(credentials.NewTLS(tlsConfig)),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)))
}
