// Package daemon is what sundown-worker and `sundown serve` share: the flags,
// the log, the metrics and the life of a lasting worker. It does not link the server.
package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/activities"
)

// Options are the flags of a lasting worker.
type Options struct {
	// Activities holds the worker's policy.
	Activities activities.Activities
}

// AddFlags declares the options on a command.
func (o *Options) AddFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.Activities.SpecDir, "specs", "", "run the specs in this `DIR`, by name")
	flags.BoolVar(&o.Activities.AllowInline, "allow-inline", o.Activities.AllowInline, "also run specs that callers send, which trusts them as with a shell")
	cobra.CheckErr(cmd.MarkFlagDirname("specs"))
}

// Check finds bad flags before anything has started.
func (o *Options) Check() (err error) {
	a := &o.Activities
	if a.SpecDir == "" {
		if a.AllowInline {
			return nil
		}
		return errors.New("there would be nothing to run: name a folder of specs with --specs DIR, or add --allow-inline")
	}
	if a.SpecDir, err = filepath.Abs(a.SpecDir); err != nil {
		return err
	}
	if _, err := os.ReadDir(a.SpecDir); err != nil {
		return fmt.Errorf("--specs needs a folder that can be read: %w", err)
	}
	return nil
}
