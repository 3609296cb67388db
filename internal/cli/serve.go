package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"github.com/sundown/sundown/activities"
	"github.com/sundown/sundown/internal/daemon"
	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/workflows"
)

func newServe(a *app) *cobra.Command {
	// Only the owner can connect, and the owner has a shell already.
	options := &daemon.Options{Activities: activities.Activities{SSH: a.runs.SSH, AllowInline: true}}
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a lasting local Temporal server with a worker",
		Long: `Serve runs Temporal and a worker in one process, until it is stopped. Runs then go
on without a terminal, schedules fire, and the temporal CLI works. It listens on
loopback and admits only the user who started it. Runs use this process's
environment and credentials, not those of the command that starts them.`,
		Example: `  sundown serve --specs ~/clusters
  eval "$(sundown env)"    # in another shell`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := daemon.New(options, a.stderr)
			if err != nil {
				return fault.BadInput(err.Error(), "")
			}
			return serve(cmd.Context(), d, int(port))
		},
	}
	options.AddFlags(cmd)
	cmd.Flags().Uint16Var(&port, "port", 7233, "the server's `PORT` on 127.0.0.1; 0 takes any free one")
	return cmd
}

// serverFolder holds the database of `sundown serve`, for all its clusters.
const serverFolder = "server"

func serve(ctx context.Context, d *daemon.Daemon, port int) (err error) {
	dir, err := engine.Home(serverFolder)
	if err != nil {
		return err
	}
	e, err := engine.Open(ctx, engine.Options{Dir: dir, Lasting: true, Port: port, Client: d.Instrument(client.Options{})})
	if errors.Is(err, syscall.EADDRINUSE) {
		return fault.BadInput(fmt.Sprintf("port %d is in use", port), "choose another with --port")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	address := e.Endpoint().Address
	if !e.Holder() {
		return fmt.Errorf("%s is serving already, at %s\nUse it with `eval \"$(sundown env)\"`, or end it first", e.HeldBy(), address)
	}
	if err := e.RecoverQueue(ctx, workflows.TaskQueue); err != nil {
		d.Log.Warn("some runs will go on only when their steps have timed out", "error", err)
	}
	d.Log.Info("Temporal is serving; `sundown env` prints the variables that point a shell at it", "address", address, "state", dir)
	err = e.UnlessDiskFills(ctx, func(ctx context.Context) error { return cmp.Or(d.Run(ctx, e.Client), ctx.Err()) })
	if errors.Is(err, context.Canceled) {
		return nil // it was asked to stop
	}
	return err
}

func newEnv(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "env",
		Short: "Print the variables that point sundown and temporal at `sundown serve`",
		Long: `Env prints the TEMPORAL_* variables for a POSIX shell. With them, sundown and the
temporal CLI use the server of a running sundown serve. They stay valid when it
restarts on the same port.`,
		Example: `  eval "$(sundown env)"
  sundown env --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			endpoint, err := serveEndpoint(cmd.Context())
			if err != nil {
				return err
			}
			return a.printEnv(variables(endpoint))
		},
	}
}

// serveEndpoint says how to reach the running `sundown serve`, and fails if there is none.
func serveEndpoint(ctx context.Context) (engine.Endpoint, error) {
	dir, err := engine.Home(serverFolder)
	if err != nil {
		return engine.Endpoint{}, err
	}
	e, err := engine.Open(ctx, engine.Options{Dir: dir, AttachOnly: true})
	if errors.Is(err, engine.ErrNotHeld) {
		err = fmt.Errorf("nothing is serving from %s\nStart `sundown serve` first, as this user and with the same SUNDOWN_HOME", dir)
	}
	if err != nil {
		return engine.Endpoint{}, err
	}
	return e.Endpoint(), e.Close()
}

func variables(e engine.Endpoint) map[string]string {
	return map[string]string{
		"TEMPORAL_ADDRESS":                 e.Address,
		"TEMPORAL_NAMESPACE":               engine.Namespace,
		"TEMPORAL_TLS":                     "true",
		"TEMPORAL_TLS_SERVER_NAME":         e.ServerName,
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH": e.CAFile,
		"TEMPORAL_TLS_CLIENT_CERT_PATH":    e.CertFile,
		"TEMPORAL_TLS_CLIENT_KEY_PATH":     e.KeyFile,
		// A profile would add another server's keys, and --profile would seem to choose that server.
		"TEMPORAL_CONFIG_FILE": os.DevNull,
	}
}

// conflictingVariables are meant for another server, and would break the connection to ours.
var conflictingVariables = []string{
	"TEMPORAL_PROFILE", "TEMPORAL_API_KEY", "TEMPORAL_CODEC_ENDPOINT", "TEMPORAL_CLIENT_AUTHORITY", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION",
	"TEMPORAL_TLS_SERVER_CA_CERT_DATA", "TEMPORAL_TLS_CLIENT_CERT_DATA", "TEMPORAL_TLS_CLIENT_KEY_DATA",
}

func (a *app) printEnv(variables map[string]string) error {
	if a.json {
		return printJSON(a, variables)
	}
	var script strings.Builder
	for _, name := range conflictingVariables {
		if _, set := os.LookupEnv(name); set {
			fmt.Fprintf(&script, "unset %s\n", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&script, "export %s=%s\n", name, prose.ShellWord(variables[name]))
	}
	_, err := a.stdout.WriteString(script.String())
	return err
}
