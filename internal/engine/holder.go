package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/server/common/log/tag"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/sundown/sundown/internal/files"
)

const (
	// How long a holder may stay silent. Starting and stopping take longer
	// than answering, above all on a busy machine.
	servingTimeout  = 4 * time.Second
	startingTimeout = 15 * time.Second

	lockPollInterval = 20 * time.Millisecond
)

// ErrNotHeld reports that no process runs a server in the folder.
var ErrNotHeld = errors.New("no process holds the state folder")

// HeldError reports that another process holds a folder's lock and does not answer.
type HeldError struct {
	Dir string
	// holder is zero if the process has not said who it is.
	holder
}

func (e *HeldError) Error() string {
	if e.PID == 0 {
		return fmt.Sprintf("%q is locked by an unknown process that does not answer: end whatever has its file %q open", e.Dir, lockFile)
	}
	return fmt.Sprintf("%q is held by %s, which does not answer: if it was suspended, resume it with fg or kill -CONT %d; otherwise end it and run this again",
		e.Dir, e.process(), e.PID)
}

func (h holder) process() string {
	return fmt.Sprintf("process %d (%q, since %s)", h.PID, h.Command, time.Unix(0, h.Since).Format(time.DateTime))
}

// holder is what the lock's holder tells other processes. It outlives a killed
// holder, so it means something only while the lock is taken.
type holder struct {
	PID     int    `json:"pid"`
	Command string `json:"command"`
	Since   int64  `json:"since"`             // Unix nanoseconds
	Address string `json:"address,omitempty"` // only while serving
}

func (h holder) publish(dir folder) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return dir.write(holderFile, data)
}

// readHolder returns the zero holder while there is no record to read.
func readHolder(dir folder) holder {
	var h holder
	data, err := files.Read(dir.path(holderFile), files.MaxSmall)
	if err != nil || json.Unmarshal(data, &h) != nil {
		return holder{}
	}
	return h
}

func (h holder) answerTimeout() time.Duration {
	if h.Address == "" {
		return startingTimeout
	}
	return servingTimeout
}

// holdOrAttach tries the lock and the holder's server in turn until one works.
func (e *Engine) holdOrAttach(ctx context.Context, o Options) error {
	lock := flock.New(e.dir.path(lockFile), flock.SetPermissions(fileMode))
	var (
		known    holder
		deadline time.Time
		cause    error
	)
	for ctx.Err() == nil {
		locked, err := lock.TryLock()
		if err != nil {
			return fmt.Errorf("lock the state folder: %w", err)
		}
		if locked {
			e.onClose(lock.Unlock)
			if o.AttachOnly {
				return ErrNotHeld
			}
			return e.hold(ctx, o)
		}
		if h := readHolder(e.dir); h != known || deadline.IsZero() {
			known, deadline = h, time.Now().Add(h.answerTimeout())
		}
		if time.Now().After(deadline) {
			e.log.logger.Warn("The lock's holder does not answer", tag.Error(cause))
			return &HeldError{string(e.dir), known}
		}
		if known.Address != "" {
			if cause = e.attach(ctx, o, known.Address, deadline); cause == nil {
				e.holder = known
				return nil
			}
		}
		time.Sleep(lockPollInterval)
	}
	return ctx.Err()
}

// hold starts the server, saying first who is starting it and then where it is.
func (e *Engine) hold(ctx context.Context, o Options) error {
	starting := holder{PID: os.Getpid(), Command: strings.Join(os.Args, " "), Since: time.Now().UnixNano()}
	if err := starting.publish(e.dir); err != nil {
		return err
	}
	if err := e.serve(ctx, o); err != nil {
		return err
	}
	// Withdrawing the address gives the shutdown the longer timeout. That is
	// optional, and no reason for Close to fail.
	e.onClose(func() error { _ = starting.publish(e.dir); return nil })
	serving := starting
	serving.Address = e.address
	return serving.publish(e.dir)
}

// attach connects to the holder's server, and watches for its end.
func (e *Engine) attach(ctx context.Context, o Options, address string, deadline time.Time) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	tlsConfig, err := loadTLS(e.dir)
	if err != nil {
		return err
	}
	conn, err := dial(address, tlsConfig)
	if err != nil {
		return err
	}
	e.address = address
	gone, err := watch(ctx, conn)
	if err == nil {
		err = e.connect(ctx, o.Client, tlsConfig)
	}
	if err != nil {
		_ = conn.Close() // watch may have closed it already
		return err
	}
	e.gone = gone
	e.onClose(func() error { _ = conn.Close(); return nil })
	return nil
}

// watch waits, within ctx, for the server to say that it is serving. It returns
// a channel that is closed, along with conn, when the server says otherwise or
// the connection breaks. Unlike a look at the lock, this cannot miss one holder
// being replaced by the next.
func watch(ctx context.Context, conn *grpc.ClientConn) (chan struct{}, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	stream, err := health.NewHealthClient(conn).Watch(context.WithoutCancel(ctx), &health.HealthCheckRequest{})
	if err != nil {
		return nil, err
	}
	reply, err := stream.Recv()
	if err != nil {
		return nil, err
	}
	if reply.GetStatus() != health.HealthCheckResponse_SERVING {
		return nil, errors.New("the server is shutting down")
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_, _ = stream.Recv() // only changes are sent, and any change is the end
		_ = conn.Close()     // an open stream would hold up the holder's shutdown
	}()
	return gone, nil
}
