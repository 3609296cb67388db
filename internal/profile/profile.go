// Package profile reads how to connect to Temporal, as the temporal CLI does.
package profile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/sundown/sundown/internal/files"
)

// Load is envconfig.LoadClientOptions with limits on the files. An empty name stands for the default profile.
func Load(name string) (client.Options, error) {
	text, err := files.ReadText(cmp.Or(os.Getenv("TEMPORAL_CONFIG_FILE"), envconfig.DefaultConfigFilePath()), files.MaxSmall)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return client.Options{}, err
	}
	// Given no data at all, envconfig would read the file again.
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{ConfigFileProfile: name, ConfigFileData: append(text, '\n')})
	if err != nil {
		return client.Options{}, err
	}
	if tls := profile.TLS; tls != nil && !tls.Disabled {
		if err := files.Check(files.MaxSmall, tls.ClientCertPath, tls.ClientKeyPath, tls.ServerCACertPath); err != nil {
			return client.Options{}, err
		}
	}
	return profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
}
