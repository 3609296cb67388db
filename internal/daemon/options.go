package daemon

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/webhook"
)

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
