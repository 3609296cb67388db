package daemon

import (
	"os"
	"regexp"
	"strings"
)

// credential matches the variables whose values let their holder start and approve runs.
var credential = regexp.MustCompile(`^TEMPORAL_(API_KEY|TLS_CLIENT_KEY_DATA|CODEC_AUTH|GRPC_META_.+)$`)

// withholdCredentials keeps them from Terraform, hooks and kubeconfigs' plugins, which all inherit the environment.
func withholdCredentials() error {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); credential.MatchString(name) {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return nil
}
