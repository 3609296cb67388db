package distro

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

// The ways in which one file of a distribution's configuration names another.
const (
	configFile      = "config"
	configFolder    = "config-dir"
	environmentFile = "EnvironmentFile"
	tokenFile       = "token-file"
)

// MovedConfigs finds, in one of d's files, the configuration that is not among d.Configs.
func MovedConfigs(d *Distribution, file, text string) (Settings, error) {
	c, _ := parseConfig(d, file, text) // ReadSettings reports the error
	c.keys = nil                       // a configuration file cannot name another
	var found Settings
	add := func(name, value string) {
		if value = path.Clean(value); !d.readsConfig(value) {
			found = found.With(facts.Setting{Distribution: d.Name, Name: name, Value: value})
		}
	}
	for _, value := range c.values(environmentFile) {
		// The vendors' units name their files with %N, and those are among d.Configs.
		if value = strings.TrimPrefix(value, "-"); isPlainPath(value) {
			add(environmentFile, value)
		}
	}
	// The token sets nothing, but it is a credential, and so is reported where it stays.
	for _, value := range c.values(tokenFile) {
		if isPlainPath(value) {
			add(tokenFile, value)
		}
	}
	for _, named := range []struct {
		name   string
		values []string
	}{{configFile, c.values(configFile, "K3S_CONFIG_FILE", "RKE2_CONFIG_FILE")}, {configFolder, c.values(configFolder)}} {
		for _, value := range named.values {
			if value == "" {
				continue
			}
			if !isPlainPath(value) {
				// The value is not shown, since a URL can hold a password.
				return found, spec.Problem{
					Code:    spec.CodeHostUnsupported,
					Message: fmt.Sprintf("%s takes %s's configuration from a URL, a variable or a relative path, so there is no telling what that sets", file, d.Name),
					Fix:     "save that configuration on the host, and give its absolute path in " + file,
				}
			}
			add(named.name, value)
		}
	}
	return found, nil
}

func isPlainPath(p string) bool { return path.IsAbs(p) && !strings.ContainsAny(p, `*?[\$%`) }

func (d *Distribution) readsConfig(file string) bool {
	return slices.ContainsFunc(d.Configs, func(pattern string) bool {
		ok, _ := path.Match(pattern, file) // the patterns are the table's
		return ok
	})
}

// ConfigPatterns returns the files that a result of MovedConfigs stands for.
func ConfigPatterns(moved facts.Setting) []string {
	switch moved.Name {
	case configFile:
		// K3s and RKE2 look for drop-ins beside whichever file they read.
		return []string{moved.Value, moved.Value + ".d/*.yaml", moved.Value + ".d/*.yml"}
	case configFolder:
		return []string{moved.Value + "/*.conf"}
	}
	return []string{moved.Value}
}

// IsOwnConfig tells a distribution's configuration from a file of variables, which other units may use too.
func IsOwnConfig(moved facts.Setting) bool { return moved.Name != environmentFile }
