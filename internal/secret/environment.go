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
	// remembered holds the secrets that are not in the environment. Like the environment, it is global.
	remembered sync.Map
)

// Remember has AddEnvironment learn a secret that the environment does not hold, or no longer.
func Remember(secret string) { remembered.Store(secret, true) }

// WithholdCredentials takes Temporal's credentials out of the environment, which a kubeconfig's plugins would inherit.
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

// Environ is the environment for another program, such as Terraform or a hook. It lacks Sundown's own secrets, even in a
// command that starts no worker and so has not taken them out.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return own.MatchString(name)
	})
}

// AddEnvironment learns the secrets among this process's variables, and Sundown's own.
func (s Set) AddEnvironment() {
	for value := range remembered.Range {
		s.Add(value.(string))
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if Named(name) || own.MatchString(name) {
			s.Add(value)
		}
	}
}
