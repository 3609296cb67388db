// Package runs is Sundown's Temporal client. It starts, resumes, follows and lists runs, and keeps
// schedules, on the embedded server or on a shared one. It knows nothing of flags or the terminal.
package runs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/profile"
	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/ssh"
	"github.com/sundown/sundown/internal/webhook"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// Client opens the sessions of one command.
type Client struct {
	// Profile names one of the temporal CLI's profiles.
	Profile string
	// SSH holds the connections of the embedded worker.
	SSH *ssh.Pool
	// ReportInterruption makes an interrupted session ask for its run's report, and return it in an *InterruptedError.
	ReportInterruption bool

	// Say prints a line for the user.
	Say func(format string, args ...any)
	// OnStop is called before an interrupted session waits for its running steps to stop.
	OnStop func()
	// OnEarlierFailure is given the report of a run that ended unfinished just as it was to be resumed.
	OnEarlierFailure func(spec.Report)

	announce sync.Once
	attached bool
}

// Attached reports whether the command has started a run, or turned to an existing one.
func (c *Client) Attached() bool { return c.attached }

// Embedded reports whether runs live in the embedded server, since no other Temporal is configured.
// A configuration that cannot be read counts as one, so that connecting says what is wrong with it.
func (c *Client) Embedded() bool {
	options, err := c.options()
	return err == nil && options.HostPort == ""
}

// RequireServer fails unless the server will outlive this command.
func (c *Client) RequireServer(feature string) error {
	if !c.Embedded() {
		return nil
	}
	return fault.BadInput(feature+" needs a lasting server, and the embedded one ends with this command",
		"run `sundown serve --specs DIR`, then `eval \"$(sundown env)\"` here; or set TEMPORAL_ADDRESS")
}

// options reads Temporal's configuration as the temporal CLI does. HostPort is empty when there is none.
func (c *Client) options() (client.Options, error) {
	options, err := profile.Load(c.Profile)
	if err != nil {
		return options, fault.BadInput("Temporal's configuration: "+err.Error(), "check --profile and the TEMPORAL_* variables")
	}
	if options.HostPort == "" && c.Profile != "" {
		options.HostPort = client.DefaultHostPort
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	return options, nil
}

// clustersFolder holds one embedded database per cluster, so that two teardowns can run at once.
const clustersFolder = "clusters"

// WithSession calls use with a session for the named cluster or, if name is
// empty, one that leaves nothing behind. If the process that runs the embedded
// server exits meanwhile, this one takes over and calls use again.
func (c *Client) WithSession(ctx context.Context, name string, use func(context.Context, *Session) error) error {
	for {
		s, err := c.connect(ctx, name)
		if err != nil {
			return err
		}
		holderExited, err := s.call(ctx, use)
		if ctx.Err() != nil && err != nil {
			err = errors.Join(s.interrupt(ctx), err)
		}
		if closeErr := s.close(); err == nil {
			return closeErr
		}
		if !holderExited || ctx.Err() != nil {
			return err
		}
	}
}

func (c *Client) connect(ctx context.Context, name string) (*Session, error) {
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	if options.HostPort == "" {
		return c.openEmbedded(ctx, name)
	}
	// A profile that was set up for something else must not receive a teardown unnoticed.
	c.announce.Do(func() { c.Say("Using Temporal at %s.", options.HostPort) })
	shared, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w\nCheck the address, and the certificate or API key. Unset TEMPORAL_ADDRESS and the profile to use the embedded server", options.HostPort, err)
	}
	return &Session{owner: c, client: shared}, nil
}

// embeddedWebhook is read once, since one command may start several workers. Like sundown-worker, it hides
// Temporal's credentials from child processes; with no address configured they are of no use here.
var embeddedWebhook = sync.OnceValues(func() (*webhook.Hook, error) {
	if err := secret.WithholdCredentials(); err != nil {
		return nil, err
	}
	return webhook.FromEnvironment()
})

// LogInEarly starts logins for an embedded worker, unless its settings are wrong: bad input must contact nothing.
func (c *Client) LogInEarly(hosts []facts.Access) {
	if _, err := embeddedWebhook(); err == nil {
		c.SSH.LogInEarly(hosts)
	}
}

func (c *Client) openEmbedded(ctx context.Context, name string) (*Session, error) {
	hook, err := embeddedWebhook()
	if err != nil {
		return nil, fault.BadInput(err.Error(), "")
	}
	s := &Session{owner: c, activities: &activities.Activities{SSH: c.SSH, AllowInline: true, Webhook: hook}}
	s.activities.OnNotify = s.undelivered.record
	options := engine.Options{Client: engine.WithEagerActivities(activities.WithHeartbeatRetry(client.Options{}), workflows.TaskQueue)}
	if name == "" {
		s.activities.RemovalsElsewhere = c.storedRemovals
	} else if options.Dir, err = engine.Home(clustersFolder, name); err != nil {
		return nil, err
	}
	if s.engine, err = engine.Open(ctx, options); err != nil {
		return nil, err
	}
	if s.client = s.engine.Client; !s.holdsServer() {
		return s, nil
	}
	if name != "" {
		err = s.engine.Recover(ctx, workflows.ID(name))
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
