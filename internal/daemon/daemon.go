// Package daemon is the long-running worker, with its flags, log, metrics and signals. It is the
// whole of sundown-worker, and `sundown serve` runs it too. It does not link Temporal's server.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/version"
	"github.com/sundown/sundown/internal/webhook"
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

// Options are the flags of a long-running worker. What is set before AddFlags is the default.
type Options struct {
	// Activities holds the worker's policy.
	Activities activities.Activities
	// Listen is the address of the metrics and probes. Empty means none.
	Listen string

	logFormat string
	logLevel  slog.Level
}

// AddFlags declares the options on a command.
func (o *Options) AddFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.Activities.SpecDir, "specs", "", "run the specs in this `DIR`, by name")
	flags.BoolVar(&o.Activities.AllowInline, "allow-inline", o.Activities.AllowInline, "also run specs that callers send, which trusts them as with a shell")
	flags.StringVar(&o.Listen, "listen", o.Listen, "serve /metrics, /healthz and /readyz on `HOST:PORT`; empty for none")
	flags.StringVar(&o.logFormat, "log-format", "text", "log as `FORMAT`: text or json")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "log from `LEVEL` up: debug, info, warn or error")
	cobra.CheckErr(cmd.MarkFlagDirname("specs"))
}

// check finds bad flags before anything has started.
func (o *Options) check() (err error) {
	if _, _, err := net.SplitHostPort(o.Listen); err != nil && o.Listen != "" {
		return fmt.Errorf("--listen needs HOST:PORT, such as 127.0.0.1:9464: %w", err)
	}
	a := &o.Activities
	if a.Webhook, err = webhook.FromEnvironment(); err != nil {
		return err
	}
	if a.SpecDir == "" {
		if a.AllowInline {
			return nil
		}
		return errors.New("there would be nothing to run: name a folder of specs with --specs DIR, or add --allow-inline")
	}
	if a.SpecDir, err = filepath.Abs(a.SpecDir); err != nil {
		return err
	}
	return o.checkSpecs()
}

func (o *Options) checkSpecs() error {
	if dir := o.Activities.SpecDir; dir != "" {
		if _, err := os.ReadDir(dir); err != nil {
			return fmt.Errorf("--specs needs a folder that can be read: %w", err)
		}
	}
	return nil
}

func (o *Options) logHandler(to io.Writer) (slog.Handler, error) {
	options := &slog.HandlerOptions{Level: o.logLevel}
	switch o.logFormat {
	case "text":
		return slog.NewTextHandler(to, options), nil
	case "json":
		return slog.NewJSONHandler(to, options), nil
	}
	return nil, fmt.Errorf("--log-format is text or json, not %q", o.logFormat)
}
