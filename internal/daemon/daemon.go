// Package daemon is the long-running worker, with its flags, log, metrics and signals. It is the
// whole of sundown-worker, and `sundown serve` runs it too. It does not link Temporal's server.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/version"
	"github.com/sundown/sundown/workflows"
)

// heartbeatInterval is how fresh progress is, and how soon a cancellation
// arrives. Left alone, the SDK would take 48 seconds for both.
const heartbeatInterval = 2 * time.Second

// Daemon is a long-running worker.
type Daemon struct {
	Log *slog.Logger

	options *Options
	series  *series
}

// New checks the options, and starts nothing. Any error is bad usage.
// Temporal's configuration must have been read, since its secrets are gone afterwards.
func New(o *Options, logTo io.Writer) (*Daemon, error) {
	if err := errors.Join(o.check(), secret.WithholdCredentials()); err != nil {
		return nil, err
	}
	handler, err := o.logHandler(logTo)
	if err != nil {
		return nil, err
	}
	d := &Daemon{Log: slog.New(handler), options: o, series: &series{}}
	// What libraries have to say must not break a stream of JSON.
	slog.SetDefault(d.Log)
	return d, nil
}

// Instrument returns the options for the daemon's client, which logs and measures through it.
func (d *Daemon) Instrument(o client.Options) client.Options {
	o.Logger, o.MetricsHandler = log.NewStructuredLogger(d.Log), meter{series: d.series}
	return activities.WithHeartbeatRetry(o)
}

// Run works until ctx ends, and then until the running steps have stopped and Temporal can retry them.
func (d *Daemon) Run(ctx context.Context, c client.Client) error {
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stopMonitor, err := d.monitor(running, c)
	if err != nil {
		return err
	}
	defer stopMonitor()

	a := &d.options.Activities
	w := workflows.NewWorker(c, a, worker.Options{MaxHeartbeatThrottleInterval: heartbeatInterval, OnFatalError: fail})
	if err := w.Start(); err != nil {
		return fmt.Errorf("cannot start the worker: %w", err)
	}
	d.Log.Info("the worker is ready", "version", version.String(), "specs", a.SpecDir, "allowInline", a.AllowInline)

	<-running.Done()
	if ctx.Err() == nil {
		// The SDK is stopping the worker itself.
		return fmt.Errorf("the worker cannot go on: %w", context.Cause(running))
	}
	d.Log.Info("stopping; Terraform is given time to save its state, and a second signal quits at once")
	w.Stop()
	return nil
}
