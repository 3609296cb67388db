// Package secret keeps secrets out of text that other programs wrote and that we pass on.
package secret

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sundown/sundown/internal/prose"
)

// Set is the values that must not appear in a message. One that is only another spelling of a secret maps to false.
type Set map[string]bool

// Redacted stands in a secret's place.
const Redacted = "(redacted)"

var (
	secretName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|webhook|kube_?config_?(yaml|raw)|kube_config|(^|_)(key|pass|auth)$|(api|private|access)_?key|user_?data|conn_str`)
	// notSecret matches the keys that only refer to a secret, or stand beside one.
	notSecret = regexp.MustCompile(`(?i)^(id|cluster_id|name)$|_(path|file|name)$`)
	// secretShape catches secrets that we never saw. Each group is what stays of one.
	secretShape = regexp.MustCompile(`(?i)(--(?:token|password)[= ])\S+|(/v3/import/)[\w-]+|(bearer )\S+|(\b\w*(?:token|password|secret)\w*=)\S+|` +
		`(://)[^/\s@]*:[^/\s@]*(@)|\b(?:token-|kubeconfig-)[\w-]+:\w+|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*|` +
		// A line of a kubeconfig, kubeadm's and K3s's join tokens, and a JWT.
		`((?m:^)[ \t]*"?[\w-]*(?:token|password|secret|key-data)"?: +)\S+|\b[a-z0-9]{6}\.[a-z0-9]{16}\b|\bK10[0-9a-f]{64}::\S+|\beyJ[\w-]+\.[\w-]+\.[\w-]+`)
)

// Add learns a secret in the spellings that messages use.
func (s Set) Add(secret string) {
	const shortest = 4 // anything shorter is in every sentence
	if len(secret) < shortest {
		return
	}
	quoted := strconv.Quote(secret)
	lines := strings.Split(secret, "\n")
	spellings := []string{quoted[1 : len(quoted)-1], url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret))}
	for i, form := range slices.Concat(lines, spellings) {
		if form = prose.OneLine(form); len(form) >= shortest {
			s[form] = s[form] || i < len(lines)
		}
	}
}

// AddNamed learns a value if the keys that lead to it sound secret. That catches
// what nobody flagged, such as Rancher's registration token.
func (s Set) AddNamed(keys []string, value string) {
	if Named(keys...) {
		s.Add(value)
	}
}

// Named reports whether the keys that lead to a value sound secret.
func Named(keys ...string) bool {
	return len(keys) > 0 && !notSecret.MatchString(keys[len(keys)-1]) && slices.ContainsFunc(keys, secretName.MatchString)
}

// Redact replaces the secrets in text, and whatever has the shape of one.
func (s Set) Redact(text string) string {
	found := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(secret string) bool { return !strings.Contains(text, secret) })
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, secret := range found {
		pairs = append(pairs, secret, Redacted)
	}
	return secretShape.ReplaceAllString(strings.NewReplacer(pairs...).Replace(text), "$1$2$3$4$5$7"+Redacted+"$6")
}
