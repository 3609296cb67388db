package rancher

import (
	"strings"

	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/spec"
)

// AddToken learns the token, whole and without its name.
func AddToken(secrets secret.Set, cfg spec.Rancher) {
	token, _, _ := readToken(cfg) // what cannot be read here cannot be printed either
	_, key, _ := strings.Cut(token, ":")
	secrets.Add(token)
	secrets.Add(key)
}
