package secret

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatAHookPrintsOfAClustersCredentialsIsKnownByItsShape(t *testing.T) {
	for printed, want := range map[string]string{
		"user:\n    token: s3cret\n    client-key-data: LS0t\n": "user:\n    token: (redacted)\n    client-key-data: (redacted)\n",
		`  "password": "s3cret"`:                                `  "password": (redacted)`,
		"made abcdef.0123456789abcdef today":                    "made (redacted) today",
		"K10" + strings.Repeat("0a", 32) + "::server:s3cret":    "(redacted)",
		"got eyJhbGci.eyJzdWIi.c2ln":                            "got (redacted)",
		"cannot read the token: it has expired":                 "cannot read the token: it has expired",
	} {
		assert.Equal(t, want, Set{}.Redact(printed))
	}
}
