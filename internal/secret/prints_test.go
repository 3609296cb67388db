package secret_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/secret"
)

func printsOf(values ...string) secret.Prints {
	s := secret.Set{}
	for _, value := range values {
		s.Add(value)
	}
	return secret.PrintsOf("salt", s)
}

func recalled(p secret.Prints, text string) string {
	s := secret.Set{}
	s.Recall(p, text)
	return s.Redact(text)
}

func TestPrintsFindASecretInEachSpelling(t *testing.T) {
	for _, value := range []string{"hunter2", `a "b" & c`, strings.Repeat("0123456789", 9), "first line\nsecond line"} {
		for _, spelling := range []string{value, strconv.Quote(value), url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value))} {
			got := recalled(printsOf(value, "another"), "denied: -p "+spelling+" at last")
			assert.Regexp(t, `^denied: -p (\(redacted\)|["=\n+]|\\n|%0A)+ at last$`, got, spelling)
		}
	}
}

func TestAShortSecretsPrintFitsManyGuesses(t *testing.T) {
	p, fits := printsOf("123456"), 0
	for guess := range 1_000_000 {
		if string(printsOf(fmt.Sprintf("%06d", guess)).Packed) == string(p.Packed) {
			fits++
		}
	}
	assert.Greater(t, fits, 5)
}
