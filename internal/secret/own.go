package secret

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const temporalCredential = `TEMPORAL_(API_KEY|TLS_CLIENT_KEY_DATA|CODEC_AUTH|GRPC_META_.+)`

var (
	// credential matches the variables whose values let their holder start and approve runs.
	credential = regexp.MustCompile(`^` + temporalCredential + `$`)
	// own matches those that are for Sundown alone.
	own = regexp.MustCompile(`^(` + temporalCredential + `|SUNDOWN_WEBHOOK_URL)$`)
	// remembered stands in for the environment, and so belongs to the process as that does.
	remembered sync.Map
)

// Remember has AddEnvironment learn a secret that the environment does not hold, or no longer.
func Remember(secret string) { remembered.Store(secret, true) }

// WithholdCredentials takes Temporal's out of the environment, which kubeconfigs' plugins inherit too.
// Temporal's configuration must have been read.
func WithholdCredentials() error {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); credential.MatchString(name) {
			Remember(value)
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Environ is the environment for Terraform or a hook. It lacks Sundown's own secrets, even in a
// command that starts no worker and so has not taken them out.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return own.MatchString(name)
	})
}
