package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/workflows"
)

// session is a connection to the Temporal that has a cluster's runs.
type session struct {
	client client.Client
	// engine is nil on a shared Temporal.
	engine *engine.Engine

	// Workflows and activities have a worker each, so that a command can look at
	// a run or steer it without setting its pending steps off.
	activities     *activities.Activities
	workflowWorker worker.Worker
	activityWorker worker.Worker

	// followed is the run that the command follows, if any.
	followed handle
	// earlier is the cluster's run as the command found it, before anything could end it.
	earlier found
}

// shared returns the options of the Temporal that is configured, as it would be
// for the temporal CLI. HostPort is empty when there is none.
func (a *app) shared() (client.Options, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFileProfile: a.profile})
	if err != nil {
		return options, fault.BadInput("Temporal's configuration: "+err.Error(), "check --profile and the TEMPORAL_* variables")
	}
	if options.HostPort == "" && a.profile != "" {
		options.HostPort = client.DefaultHostPort
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	return options, nil
}

// clustersDir holds one embedded database per cluster, so that two can go at once.
func clustersDir() (string, error) {
	home, err := engine.Home()
	return filepath.Join(home, "clusters"), err
}

// withSession calls use with a session for the named cluster or, if name is
// empty, one that leaves nothing behind. If the process that held the embedded
// server leaves meanwhile, this one takes over and calls use again.
func (a *app) withSession(ctx context.Context, name string, use func(context.Context, *session) error) error {
	for {
		s, err := a.connect(ctx, name)
		if err != nil {
			return err
		}
		lost, err := s.run(ctx, use)
		if ctx.Err() != nil && err != nil {
			err = errors.Join(a.stop(ctx, s), err)
		}
		if closeErr := s.close(); err == nil {
			return closeErr
		}
		if !lost || ctx.Err() != nil {
			return err
		}
	}
}

func (a *app) connect(ctx context.Context, name string) (*session, error) {
	options, err := a.shared()
	if err != nil {
		return nil, err
	}
	if options.HostPort != "" {
		return a.dial(ctx, options)
	}
	hook, err := ownWebhook()
	if err != nil {
		return nil, fault.BadInput(err.Error(), "")
	}
	var dir string
	if name != "" {
		if dir, err = clustersDir(); err != nil {
			return nil, err
		}
		dir = filepath.Join(dir, name)
	}
	e, err := engine.Open(ctx, engine.Options{Dir: dir, Client: activities.Patient(client.Options{})})
	if err != nil {
		return nil, err
	}
	s := &session{client: e.Client, engine: e, activities: &activities.Activities{SSH: a.ssh, AllowInline: true, Webhook: hook}}
	if name == "" {
		s.activities.RemovalsElsewhere = a.storedRemovals
	}
	if !e.Holder() {
		return s, nil
	}
	if name != "" {
		err = e.Recover(ctx, workflows.ID(name))
		s.earlier, _ = s.find(ctx, name) // there may be none
	}
	if err == nil {
		s.workflowWorker, err = s.startWorker(worker.Options{LocalActivityWorkerOnly: true})
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (a *app) dial(ctx context.Context, options client.Options) (*session, error) {
	// A profile that was set up for something else must not take a teardown unnoticed.
	a.announce.Do(func() { a.say("Using Temporal at %s.", options.HostPort) })
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w\nUnset TEMPORAL_ADDRESS and the profile to use the embedded server", options.HostPort, err)
	}
	return &session{client: c}, nil
}

// run calls use, and reports whether it failed because the server's holder left.
func (s *session) run(ctx context.Context, use func(context.Context, *session) error) (lost bool, err error) {
	switch {
	case s.engine == nil:
		return false, use(ctx, s)
	case s.engine.Holder():
		return false, s.engine.While(ctx, func(ctx context.Context) error { return use(ctx, s) })
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-s.engine.Gone()
		cancel()
	}()
	if err = use(ctx, s); err == nil {
		return false, nil
	}
	if _, answered := asProblem(err); answered {
		return false, err
	}
	// A call can fail a moment before the holder's death is seen.
	select {
	case <-s.engine.Gone():
		return true, err
	case <-time.After(time.Second):
		return false, err
	}
}

// holder reports whether runs move only while this process lives.
func (s *session) holder() bool { return s.engine != nil && s.engine.Holder() }

// work lets pending steps go on, where that is up to this process.
func (s *session) work() (err error) {
	if s.holder() && s.activityWorker == nil {
		s.activityWorker, err = s.startWorker(worker.Options{DisableWorkflowWorker: true})
	}
	return err
}

func (s *session) startWorker(options worker.Options) (worker.Worker, error) {
	// Activities pace their own heartbeats, which carry progress and cancellation.
	options.MaxHeartbeatThrottleInterval = 500 * time.Millisecond
	w := workflows.NewWorker(s.client, s.activities, options)
	if err := w.Start(); err != nil {
		return nil, err
	}
	return w, nil
}

func (s *session) close() error {
	for _, w := range []worker.Worker{s.activityWorker, s.workflowWorker} {
		if w != nil {
			w.Stop()
		}
	}
	if s.engine == nil {
		s.client.Close()
		return nil
	}
	return s.engine.Close()
}
