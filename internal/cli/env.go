package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/internal/engine"
	"github.com/sundown/sundown/internal/prose"
)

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
			dir, err := serverDir()
			if err != nil {
				return err
			}
			e, err := engine.Open(cmd.Context(), engine.Options{Dir: dir, AttachOnly: true})
			if errors.Is(err, engine.ErrNotHeld) {
				return fmt.Errorf("nothing is serving from %s\nStart `sundown serve` first, as this user and with the same SUNDOWN_HOME", dir)
			} else if err != nil {
				return err
			}
			return errors.Join(a.printEnv(variables(e.Endpoint())), e.Close())
		},
	}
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

// rivals are the variables for another server that would spoil the connection to ours.
var rivals = []string{
	"TEMPORAL_PROFILE", "TEMPORAL_API_KEY", "TEMPORAL_CODEC_ENDPOINT", "TEMPORAL_CLIENT_AUTHORITY", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION",
	"TEMPORAL_TLS_SERVER_CA_CERT_DATA", "TEMPORAL_TLS_CLIENT_CERT_DATA", "TEMPORAL_TLS_CLIENT_KEY_DATA",
}

func (a *app) printEnv(variables map[string]string) error {
	if a.json {
		return printJSON(a, variables)
	}
	var script strings.Builder
	for _, name := range rivals {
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
